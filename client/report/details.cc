#include "client/report/details.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "client/decide/statistics.h"
#include "client/report/input_details.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

std::vector<std::string> TextsOf(const std::vector<Remark>& remarks) {
  std::vector<std::string> texts(remarks.size());
  std::ranges::transform(remarks, texts.begin(), &Remark::text);
  return texts;
}

ReportJson DescribeRequest(const JobResult& result) {
  const Request& request = result.request;
  ReportJson models = ReportJson::array();
  for (size_t i = 0; i < request.models.size(); ++i) {
    const ModelRequest& model = request.models[i];
    const std::string& path = result.model_paths[i];
    ReportJson overrides = ReportJson::object();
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
  ReportJson features = ReportJson::array();
  for (const FeatureRequest& feature : request.features) {
    ReportJson options = ReportJson::object();
    for (const auto& [name, value] : feature.options) options[name] = value;
    features.push_back({{"name", feature.name}, {"options", options}});
  }
  return {{"subsample", request.subsample}, {"models", models}, {"features", features}};
}

ReportJson DescribeStatistics(const JobResult& result, int rendition,
                              const ReportOptions& options) {
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  ReportJson all = ReportJson::array();
  for (size_t i = 0; i <= options.ranges.size(); ++i) {
    const ClipRange range = i == 0 ? ClipRange() : options.ranges[i - 1];
    for (size_t column = 0; column < columns.size(); ++column) {
      ReportJson entry = {{"name", columns[column]}, {"range", i == 0 ? "all" : ToString(range)}};
      for (const auto& [name, value] : ComputeStatistics(result.renditions[rendition].frames,
                                                         column, range, options.percentiles))
        entry[name] = RoundedScore(value, options.log_style.digits);
      all.push_back(std::move(entry));
    }
  }
  return all;
}

}  // namespace

ReportJson Details(const JobResult& result, int rendition, const ReportOptions& options) {
  const RenditionResult& own = result.renditions[rendition];
  const RenditionTerms& terms = result.acceptance.renditions[rendition];
  ReportJson details = {{"complete", own.complete},
                        {"frames_scored", own.summary.frames},
                        {"backend", BackendName(result.acceptance.backend)},
                        {"device", result.acceptance.device},
                        {"fingerprint", result.acceptance.fingerprint},
                        {"scored_format", ToString(terms.scored_format)},
                        {"reference", InputDetails(result.inputs[0])},
                        {"distorted", InputDetails(result.inputs[rendition + 1])}};
  details.update(DescribeRequest(result));
  details["conversions"] = TextsOf(own.remarks.conversions);
  details["warnings"] = TextsOf(own.remarks.warnings);
  details["notes"] = TextsOf(own.remarks.notes);
  details["remarks"] = RemarkDetails(own.remarks);
  details["counts"] = ReportJson::object();
  for (size_t i = 0; i < own.summary.aggregates.size(); ++i) {
    if (terms.aggregates[i].peak == 0)
      details["counts"][terms.aggregates[i].name] = static_cast<int64_t>(own.summary.aggregates[i]);
  }
  details["statistics"] = DescribeStatistics(result, rendition, options);
  details["worst"] = ReportJson::array();
  for (const auto& [frame, value, reference, distorted] : own.worst) {
    details["worst"].push_back({{"frame", frame},
                                {"name", terms.columns[own.ranking_column]},
                                {"value", RoundedScore(value, options.log_style.digits)},
                                {"time", RoundedScore(reference.time.value_or(NAN), 0)},
                                {"reference_frame", reference.index},
                                {"distorted_frame", distorted.index}});
  }
  for (const auto& [frame, reference, distorted, maps] : own.mapped) {
    ReportJson entry = {{"frame", frame},
                        {"time", RoundedScore(reference.time.value_or(NAN), 0)},
                        {"reference_frame", reference.index},
                        {"distorted_frame", distorted.index}};
    for (const MapPicture& map : maps) {
      entry["maps"].push_back({{"name", map.name},
                               {"mean", RoundedScore(map.mean, options.log_style.digits)},
                               {"maximum", map.maximum}});
    }
    details["mapped"].push_back(std::move(entry));
  }
  return details;
}

}  // namespace vmafd
