#include "client/report/page.h"

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"
#include "client/report/details.h"
#include "client/report/json.h"
#include "client/report/png.h"
#include "client/report/score_text.h"
#include "media/stream_size.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

constexpr int kLongestSide = 1920;
constexpr std::string_view kTemplate =
#include "client/report/page.inc"
    ;

// The bitrate of the whole file, whichever frames were scored.
std::optional<double> KilobitsPerSecond(const InputResult& input, const std::stop_token& stop) {
  if (input.options.kilobits_per_second) return input.options.kilobits_per_second;
  if (input.description.kind != VideoDescription::kDecoded || input.file_bytes == 0 ||
      !input.frame_rate)
    return std::nullopt;
  const absl::StatusOr<StreamSize> size =
      MeasureVideo(input.options.path, input.description.choice.chosen, stop);
  if (!size.ok() || size->packets == 0) return std::nullopt;
  return size->bytes * 8e-3 / size->seconds.value_or(size->packets / *input.frame_rate);
}

// A score that is not finite becomes a string, since the page tells "inf" from "nan".
ReportJson Number(double value) {
  return std::isfinite(value) ? RoundedScore(value, 7) : ReportJson(FormatScore(value, 0));
}

ReportJson DescribeRendition(const JobResult& result, int rendition, const ReportOptions& options,
                             const std::stop_token& stop) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const InputResult& input = result.inputs[rendition + 1];
  ReportJson out = Details(result, rendition, options);
  out["kbps"] = KilobitsPerSecond(input, stop).value_or(NAN);
  out["times"] = own.times;
  out["frames"] = out["headline"] = out["columns"] = ReportJson::array();
  for (const FrameScores& frame : own.frames) out["frames"].push_back(frame.frame);
  for (const size_t column : own.main_columns) out["headline"].push_back(columns[column]);
  for (size_t column = 0; column < own.summary.pooled.size(); ++column) {
    ReportJson values = ReportJson::array();
    for (const FrameScores& frame : own.frames) values.push_back(Number(frame.values[column]));
    out["columns"].push_back({{"name", columns[column]},
                              {"mean", Number(own.summary.pooled[column].mean)},
                              {"values", std::move(values)}});
  }
  for (size_t i = 0; i < own.worst.size(); ++i) {
    if (own.worst[i].reference.picture == nullptr || own.worst[i].distorted.picture == nullptr)
      continue;
    out["worst"][i]["images"] = {
        absl::Base64Escape(ToPng(result.inputs[0], own.worst[i].reference.picture, kLongestSide)),
        absl::Base64Escape(ToPng(input, own.worst[i].distorted.picture, kLongestSide))};
  }
  return out;
}

}  // namespace

void WritePage(const JobResult& result, const ReportOptions& options, const std::stop_token& stop,
               TextSink sink) {
  ReportJson data = {{"version", kVersion}};
  for (int r = 0; r < std::ssize(result.renditions); ++r)
    data["renditions"].push_back(DescribeRendition(result, r, options, stop));
  constexpr std::string_view kPlaceholder = "THE_RESULT";
  constexpr size_t kPlace = kTemplate.find(kPlaceholder);
  sink(kTemplate.substr(0, kPlace));
  // A file's name must not be able to end the script element that holds the data.
  sink(absl::StrReplaceAll(Serialize(data), {{"<", "\\u003c"}}));
  sink(kTemplate.substr(kPlace + kPlaceholder.size()));
}

}  // namespace vmafd
