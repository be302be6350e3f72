#include "client/decide/statistics.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace vmafd {

Statistics ComputeStatistics(std::span<const FrameScores> frames, size_t column,
                             const ClipRange& range, std::span<const double> percentiles) {
  std::vector<double> values;
  for (const FrameScores& frame : frames) {
    if (frame.frame >= range.begin && frame.frame < range.end.value_or(INT64_MAX))
      values.push_back(frame.values[column]);
  }
  return ComputeStatistics(std::move(values), percentiles);
}

Statistics ComputeStatistics(std::vector<double> values, std::span<const double> percentiles) {
  double sum = 0;
  double inverse_sum = 0;
  for (const double value : values) {
    sum += value;
    inverse_sum += 1 / (value + 1);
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

double StatisticNamed(const Statistics& statistics, std::string_view name) {
  const auto found = std::ranges::find(statistics, name, &Statistics::value_type::first);
  return found != statistics.end() ? found->second : NAN;
}

std::string FormatTime(double seconds) {
  const int64_t milliseconds = std::llround(std::max(seconds, 0.0) * 1000);
  return absl::StrFormat("%d:%02d:%02d.%03d", milliseconds / 3600000, milliseconds / 60000 % 60,
                         milliseconds / 1000 % 60, milliseconds % 1000);
}

std::string ToString(const ClipRange& range) {
  return absl::StrCat(range.begin, "-", range.end ? absl::StrCat(*range.end - 1) : "");
}

}  // namespace vmafd
