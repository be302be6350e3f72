// Statistics of one score over a range of frames.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/job/options.h"
#include "engine/scores/results.h"

namespace vmafd {

// Names and values: mean, harmonic_mean, median, stddev, min, max, and each percentile as "p5". A
// percentile interpolates at the rank p (n - 1) / 100. Empty if the range has no frame.
using Statistics = std::vector<std::pair<std::string, double>>;

Statistics ComputeStatistics(std::span<const FrameScores> frames, size_t column,
                             const ClipRange& range, std::span<const double> percentiles);
Statistics ComputeStatistics(std::vector<double> values, std::span<const double> percentiles);

// NaN if there is none.
double StatisticNamed(const Statistics& statistics, std::string_view name);

// "0:01:02.040".
std::string FormatTime(double seconds);
// "5-9" or "5-".
std::string ToString(const ClipRange& range);

}  // namespace vmafd
