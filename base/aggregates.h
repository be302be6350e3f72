// How a figure for a whole clip comes from one term a frame. The engine and its clients share this,
// since whoever joins segments must pool them.
#pragma once

#include <cmath>
#include <cstdint>

namespace vmafd {

// Acceptance.Aggregate and Acceptance.MeanAggregate in the proto have the formulas.
enum class AggregateRule : uint8_t {
  // Of whole terms: a PSNR of squared errors, or with a peak of 0 a count.
  kSum,
  // The others take the mean of real terms, which are added in the order of the frames.
  kPsnrOfMeanRoot,
  kPsnrOfMean,
  kJod,
};

// ColorVideoVDP adds this wherever it takes a power.
inline constexpr double kSoftness = 1e-5;

inline double SoftPower(double value, double exponent) {
  return std::pow(value + kSoftness, exponent) - std::pow(kSoftness, exponent);
}

// ColorVideoVDP's score for a pooled difference. 10 means that none is visible.
inline double JodOf(double difference) {
  constexpr double kFactor = 0.0439569391310215;
  constexpr double kExponent = 0.9302042722702026;
  return difference > 0.1 ? 10 - kFactor * std::pow(difference, kExponent)
                          : 10 - kFactor * std::pow(0.1, kExponent - 1) * difference;
}

// `energy` is the squared peak times the samples of a frame.
inline double AggregateOfMean(AggregateRule rule, double energy, double mean) {
  if (rule == AggregateRule::kJod) return JodOf(SoftPower(mean, 0.5));
  if (rule == AggregateRule::kPsnrOfMean) return 10 * std::log10(energy / mean);
  return mean < 1 ? INFINITY : 10 * std::log10(energy / (mean * mean));
}

}  // namespace vmafd
