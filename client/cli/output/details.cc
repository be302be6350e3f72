#include "client/cli/output/details.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/cli/output/markup.h"
#include "client/cli/output/statistics.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using Json = nlohmann::ordered_json;

Json Rounded(double value, int digits) {
  return std::isfinite(value) ? Json::parse(FormatScore(value, digits)) : Json();
}

Json OfInput(const Result& result, size_t index) {
  const Input& input = result.pairing.inputs[index];
  return {{"path", input.argument.path},
          {"format", ToString(input.reader.format())},
          {"frame_rate", Rounded(input.frame_rate().value_or(NAN), 0)},
          {"frames_skipped", input.skip},
          {"frames_read", result.fed[index].frames}};
}

Json OfRequest(const CommandLine& command, const Request& request) {
  Json models = Json::array();
  for (size_t i = 0; i < request.models.size(); ++i) {
    const ModelRequest& model = request.models[i];
    const std::string& path = command.model_paths[i];
    Json overrides = Json::object();
    for (const FeatureRequest& feature : model.overrides) {
      for (const auto& [name, value] : feature.options)
        overrides[feature.name + "." + name] = value;
    }
    models.push_back({{"name", model.name},
                      {path.empty() ? "version" : "path", path.empty() ? model.version : path},
                      {"disable_clip", model.disable_clip},
                      {"enable_transform", model.enable_transform},
                      {"overrides", overrides}});
  }
  Json features = Json::array();
  for (const FeatureRequest& feature : request.features) {
    Json options = Json::object();
    for (const auto& [name, value] : feature.options) options[name] = value;
    features.push_back({{"name", feature.name}, {"options", options}});
  }
  return {{"subsample", request.subsample}, {"models", models}, {"features", features}};
}

Json OfStatistics(const Result& result, int rendition) {
  const Reporting& reporting = result.command.reporting;
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  Json all = Json::array();
  for (size_t i = 0; i <= reporting.ranges.size(); ++i) {
    const FrameRange range = i == 0 ? FrameRange() : reporting.ranges[i - 1];
    for (size_t column = 0; column < columns.size(); ++column) {
      Json entry = {{"name", columns[column]}, {"range", i == 0 ? "all" : ToString(range)}};
      for (const auto& [name, value] :
           Describe(result.renditions[rendition].frames, column, range, reporting.percentiles))
        entry[name] = Rounded(value, result.command.log.digits);
      all.push_back(std::move(entry));
    }
  }
  return all;
}

}  // namespace

Json Details(const Result& result, int rendition) {
  const RenditionResult& own = result.renditions[rendition];
  const RenditionTerms& terms = result.acceptance.renditions[rendition];
  Json details = {{"complete", own.complete},
                  {"frames_scored", own.summary.frames},
                  {"backend", BackendName(result.acceptance.backend)},
                  {"device", result.acceptance.device},
                  {"fingerprint", result.acceptance.fingerprint},
                  {"scored_format", ToString(terms.scored_format)},
                  {"reference", OfInput(result, 0)},
                  {"distorted", OfInput(result, rendition + 1)}};
  details.update(OfRequest(result.command, result.pairing.request));
  details["conversions"] = own.remarks.conversions;
  details["warnings"] = own.remarks.warnings;
  details["notes"] = own.remarks.notes;
  details["counts"] = Json::object();
  for (size_t i = 0; i < own.summary.aggregates.size(); ++i) {
    if (terms.aggregates[i].peak == 0)
      details["counts"][terms.aggregates[i].name] = static_cast<int64_t>(own.summary.aggregates[i]);
  }
  details["statistics"] = OfStatistics(result, rendition);
  details["worst"] = Json::array();
  for (const auto& [frame, value, reference, distorted] : own.worst) {
    details["worst"].push_back({{"frame", frame},
                                {"name", terms.columns[own.ranking]},
                                {"value", Rounded(value, result.command.log.digits)},
                                {"time", Rounded(reference.time.value_or(NAN), 0)},
                                {"reference_frame", reference.source_frame},
                                {"distorted_frame", distorted.source_frame}});
  }
  return details;
}

}  // namespace vmafd
