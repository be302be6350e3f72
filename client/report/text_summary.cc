#include "client/report/text_summary.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/score_text.h"
#include "client/report/statistics.h"

namespace vmafd {
namespace {

std::string FormatTime(double seconds) {
  const int64_t milliseconds = std::llround(std::max(seconds, 0.0) * 1000);
  return absl::StrFormat("%d:%02d:%02d.%03d", milliseconds / 3600000, milliseconds / 60000 % 60,
                         milliseconds / 1000 % 60, milliseconds % 1000);
}

}  // namespace

std::string TextSummary(const JobResult& result, int rendition, const ReportOptions& options) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const int digits = options.log_style.digits;
  const std::string lead =
      result.renditions.size() > 1 ? OnOneLine(result.inputs[rendition + 1].name) + ": " : "";
  std::string text;
  if (own.summary.frames == 0) return text;
  for (const size_t column : own.main_columns) {
    absl::StrAppend(
        &text, lead, OnOneLine(columns[column]), ": ",
        FormatScore(own.summary.pooled[column].mean, digits),
        own.complete ? "" : absl::StrCat(" (incomplete: ", own.summary.frames, " frames)"), "\n");
    for (size_t i = 0; options.summary_has_statistics && i <= options.ranges.size(); ++i) {
      const ClipRange range = i == 0 ? ClipRange() : options.ranges[i - 1];
      const Statistics statistics =
          ComputeStatistics(own.frames, column, range, options.percentiles);
      absl::StrAppend(&text, "  ", i == 0 ? "all frames" : "frames " + ToString(range),
                      statistics.empty() ? ": none" : ":");
      for (const auto& [name, value] : statistics)
        absl::StrAppend(&text, " ", name, "=", FormatScore(value, digits));
      text += '\n';
    }
  }
  for (const auto& [frame, value, reference, distorted] : own.worst) {
    absl::StrAppend(&text, "  worst ", OnOneLine(columns[own.ranking_column]), ": ",
                    FormatScore(value, digits), " at frame ", reference.index,
                    distorted.index != reference.index
                        ? absl::StrCat(" (distorted frame ", distorted.index, ")")
                        : "",
                    reference.time ? ", " + FormatTime(*reference.time) : "", "\n");
  }
  return text;
}

}  // namespace vmafd
