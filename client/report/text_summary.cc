#include "client/report/text_summary.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "client/decide/statistics.h"
#include "client/report/score_text.h"

namespace vmafd {

std::string TextSummary(const JobResult& result, int rendition, const ReportOptions& options,
                        bool is_named) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const int digits = options.log_style.digits;
  const std::string lead = is_named ? OnOneLine(result.inputs[rendition + 1].name) + ": " : "";
  std::string text;
  if (own.summary.frames == 0) return text;
  const std::string incomplete =
      own.complete ? "" : absl::StrCat(" (incomplete: ", own.summary.frames, " frames)");
  for (const size_t column : own.main_columns) {
    absl::StrAppend(&text, lead, OnOneLine(columns[column]), ": ",
                    FormatScore(own.summary.pooled[column].mean, digits), incomplete, "\n");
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
  // These are their metrics' own scores of a clip, which the means of the frames are not.
  const RenditionTerms& terms = result.acceptance.renditions[rendition];
  for (size_t i = terms.sum_count(); i < own.summary.aggregates.size(); ++i) {
    absl::StrAppend(&text, lead, OnOneLine(terms.aggregates[i].name), ": ",
                    FormatScore(own.summary.aggregates[i], digits), incomplete, "\n");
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
