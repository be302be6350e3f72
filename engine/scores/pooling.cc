#include "engine/scores/pooling.h"

#include <algorithm>
#include <cmath>

namespace vmafd {

Pooler::Pooler(const RenditionTerms& terms) : columns_(terms.columns.size()) {
  for (const Aggregate& aggregate : terms.aggregates) totals_.push_back({aggregate, 0, 0});
}

void Pooler::Add(const FrameScores& scores) {
  ++seen_;
  for (size_t i = 0; i < scores.terms.size(); ++i) totals_[i].sum += scores.terms[i];
  for (size_t i = 0; i < scores.mean_terms.size(); ++i)
    totals_[scores.terms.size() + i].real_sum += scores.mean_terms[i];
  if (scores.values.empty()) return;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const double value = scores.values[i];
    Column& column = columns_[i];
    if (reported_ == 0 || value < column.min) column.min = value;
    if (reported_ == 0 || value > column.max) column.max = value;
    column.sum += value;
    column.inverse_sum += 1 / (value + 1);
  }
  ++reported_;
}

RenditionSummary Pooler::Summarise() const {
  RenditionSummary summary{reported_};
  if (reported_ > 0) {
    for (const Column& column : columns_) {
      summary.pooled.push_back(
          {column.min, column.max, column.sum / reported_, reported_ / column.inverse_sum - 1});
    }
  }
  if (seen_ > 0) {
    for (const auto& [aggregate, sum, real_sum] : totals_) {
      if (aggregate.peak == 0) {
        summary.aggregates.push_back(static_cast<double>(sum));
        continue;
      }
      const double peak_squared = aggregate.peak * aggregate.peak;
      if (aggregate.rule != AggregateRule::kSum) {
        const int64_t frames = aggregate.rule == AggregateRule::kJod ? reported_ : seen_;
        summary.aggregates.push_back(
            frames == 0
                ? NAN
                : AggregateOfMean(aggregate.rule, peak_squared * aggregate.samples_per_frame,
                                  real_sum / frames));
        continue;
      }
      const double samples = static_cast<double>(aggregate.samples_per_frame) * seen_;
      const double decibels = 10 * (std::log10(peak_squared) + std::log10(samples) -
                                    std::log10(static_cast<double>(sum)));
      summary.aggregates.push_back(
          std::min(decibels, std::ceil(10 * std::log10(2 * peak_squared * samples))));
    }
  }
  return summary;
}

}  // namespace vmafd
