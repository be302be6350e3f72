#include "client/decide/row.h"

#include <algorithm>
#include <array>

#include "engine/scores/columns.h"
#include "media/stream_size.h"

namespace vmafd {
namespace {

Row::State StateAfter(const absl::Status& cause) {
  if (cause.ok() || absl::IsCancelled(cause)) return Row::State::kInterrupted;
  return absl::IsDataLoss(cause) ? Row::State::kCutShort : Row::State::kFailed;
}

Row Labelled(const Labels& labels, const std::string& reference, const std::string& distorted) {
  Row row = {labels, reference, distorted};
  if (row.labels.title.empty()) row.labels.title = reference;
  return row;
}

}  // namespace

double Row::ValueOf(std::string_view metric) const {
  for (const auto& [name, statistics] : metrics) {
    if (name == metric) return StatisticNamed(statistics, "mean");
  }
  return StatisticNamed(aggregates, metric);
}

bool Row::misses_a_requirement() const { return !std::ranges::all_of(verdicts, &Verdict::is_met); }

const char* StateName(Row::State state) {
  return std::array{"complete", "interrupted", "cut short", "failed"}[static_cast<int>(state)];
}

Row RowWithoutScores(const Labels& labels, const std::string& reference,
                     const std::string& distorted, const absl::Status& cause,
                     const Demands& demands) {
  Row row = Labelled(labels, reference, distorted);
  row.state = StateAfter(cause);
  row.error = row.state == Row::State::kInterrupted ? "the run was interrupted" : cause.message();
  for (const Requirement& requirement : demands.requirements)
    row.verdicts.push_back(Judge(requirement, {}, {.complete = false}, {}));
  return row;
}

Row RowOf(const Labels& labels, const JobResult& result, int rendition, const Demands& demands,
          const Baseline& baseline, std::span<const double> percentiles) {
  const InputResult& input = result.inputs[rendition + 1];
  const RenditionResult& own = result.renditions[rendition];
  const RenditionTerms& terms = result.acceptance.renditions[rendition];
  Row row = Labelled(labels, result.inputs[0].name, input.name);
  row.size = ToString(input.description.first.format.size);
  row.codec = input.description.codec;
  row.frames = own.summary.frames;
  if (!own.complete) row.state = StateAfter(own.cut_short.ok() ? result.status : own.cut_short);
  for (const size_t column : own.main_columns)
    row.metrics.emplace_back(terms.columns[column],
                             ComputeStatistics(own.frames, column, {}, percentiles));
  for (size_t i = 0; i < own.summary.aggregates.size(); ++i) {
    if (terms.aggregates[i].peak != 0)
      row.aggregates.emplace_back(terms.aggregates[i].name, own.summary.aggregates[i]);
  }
  for (const Remark& remark : own.remarks.warnings) {
    row.warnings.emplace_back(remark.code, remark.text);
    if (remark.code == warning::kIncomplete) row.error = remark.text;
  }
  for (const Requirement& requirement : demands.requirements)
    row.verdicts.push_back(Judge(requirement, terms, own, baseline));
  if (std::optional<Requirement> target = demands.target) {
    if (target->name.empty()) {
      target->name = row.metrics[0].first;
      target->is_lower_limit = Merit(target->name, 1) > 0;
    }
    row.reaches_target = Judge(*target, terms, own, baseline).is_met;
  }
  return row;
}

double KilobitsPerSecond(const InputResult& input, const std::stop_token& stop) {
  if (input.options.kilobits_per_second) return *input.options.kilobits_per_second;
  const VideoDescription& description = input.description;
  const std::optional<double> given_rate = input.options.frame_rate;
  const std::optional<double> rate = given_rate ? given_rate : description.frame_rate;
  if (description.kind != VideoDescription::kDecoded || input.file_bytes == 0 || !rate) return NAN;
  const absl::StatusOr<StreamSize> size =
      MeasureVideo(input.options.path, description.choice.chosen, stop);
  if (!size.ok() || size->packets == 0) return NAN;
  const double by_rate =
      static_cast<double>(size->packets) / (description.coded_as_fields ? 2 : 1) / *rate;
  return static_cast<double>(size->bytes) * 8e-3 /
         (given_rate ? by_rate : size->seconds.value_or(by_rate));
}

}  // namespace vmafd
