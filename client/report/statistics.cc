#include "client/report/statistics.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace vmafd {

Statistics ComputeStatistics(std::span<const FrameScores> frames, size_t column,
                             const ClipRange& range, std::span<const double> percentiles) {
  std::vector<double> values;
  double sum = 0;
  double inverse_sum = 0;
  for (const FrameScores& frame : frames) {
    if (frame.frame < range.begin || frame.frame >= range.end.value_or(INT64_MAX)) continue;
    sum += values.emplace_back(frame.values[column]);
    inverse_sum += 1 / (values.back() + 1);
  }
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - sum / count) * (value - sum / count);
  const bool undefined =
      std::ranges::any_of(values, [](double value) { return std::isnan(value); });
  if (!undefined) std::ranges::sort(values);
  const auto at = [&](double percent) -> double {
    if (undefined) return NAN;
    const double rank = percent * (count - 1) / 100;
    const double below = values[static_cast<size_t>(rank)];
    const double above = values[static_cast<size_t>(std::ceil(rank))];
    return below == above ? below : below + (above - below) * (rank - std::floor(rank));
  };
  Statistics statistics = {
      {"mean", sum / count}, {"harmonic_mean", count / inverse_sum - 1},
      {"median", at(50)},    {"stddev", std::isfinite(sum) ? std::sqrt(squares / count) : NAN},
      {"min", at(0)},        {"max", at(100)}};
  for (const double percent : percentiles)
    statistics.emplace_back(absl::StrCat("p", percent), at(percent));
  return statistics;
}

std::string ToString(const ClipRange& range) {
  return absl::StrCat(range.begin, "-", range.end ? absl::StrCat(*range.end - 1) : "");
}

}  // namespace vmafd
