#include "client/cli/output/page.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"
#include "client/cli/output/details.h"
#include "client/cli/output/markup.h"
#include "client/cli/output/png.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kLongestSide = 1920;
constexpr std::string_view kTemplate =
#include "client/cli/output/page.inc"
    ;

// Of the whole file, whichever frames were scored.
std::optional<double> KilobitsPerSecond(const Input& input) {
  const VideoTags& tags = input.reader.tags();
  if (input.argument.kilobits_per_second) return input.argument.kilobits_per_second;
  if (tags.kind != VideoTags::kDecoded || input.reader.file_bytes() == 0 || !input.frame_rate())
    return std::nullopt;
  const absl::StatusOr<StreamSize> size = MeasureVideo(input.argument.path);
  if (!size.ok() || size->packets == 0) return std::nullopt;
  return size->bytes * 8e-3 / size->seconds.value_or(size->packets / *input.frame_rate());
}

// JSON has one word for all that is not finite, and the page needs to tell them apart.
Json Number(double value) {
  return std::isfinite(value) ? Json::parse(FormatScore(value, 7)) : Json(FormatScore(value, 0));
}

Json OfRendition(const Result& result, int rendition) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const Input& input = result.pairing.inputs[rendition + 1];
  Json out = Details(result, rendition);
  out["kbps"] = KilobitsPerSecond(input).value_or(NAN);
  out["times"] = own.times;
  out["frames"] = out["headline"] = out["columns"] = Json::array();
  for (const FrameScores& frame : own.frames) out["frames"].push_back(frame.frame);
  for (const size_t column : own.headline) out["headline"].push_back(columns[column]);
  for (size_t column = 0; column < own.summary.pooled.size(); ++column) {
    Json values = Json::array();
    for (const FrameScores& frame : own.frames) values.push_back(Number(frame.values[column]));
    out["columns"].push_back({{"name", columns[column]},
                              {"mean", Number(own.summary.pooled[column].mean)},
                              {"values", std::move(values)}});
  }
  for (size_t i = 0; i < own.worst.size(); ++i) {
    out["worst"][i]["images"] = {
        absl::Base64Escape(
            ToPng(result.pairing.inputs[0], own.worst[i].reference.picture, kLongestSide)),
        absl::Base64Escape(ToPng(input, own.worst[i].distorted.picture, kLongestSide))};
  }
  return out;
}

}  // namespace

std::string FormatPage(const Result& result) {
  Json data = {{"version", kVersion}};
  for (int r = 0; r < std::ssize(result.renditions); ++r)
    data["renditions"].push_back(OfRendition(result, r));
  // No name may end the script that holds it.
  const std::string text = absl::StrReplaceAll(
      data.dump(-1, ' ', false, Json::error_handler_t::replace), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kTemplate, {{"THE_RESULT", text}});
}

}  // namespace vmafd
