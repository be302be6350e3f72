// The arithmetic of curves of quality against bitrate.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

// Both numbers are finite, and the bitrate is above 0.
struct RatePoint {
  double bitrate;
  // Higher is better.
  double quality;
  // For the caller, to know it again.
  size_t label = 0;
};

// Its points may come in any order.
struct RateCurve {
  std::string name;
  std::vector<RatePoint> points;
};

// Bjøntegaard's deltas: the mean distance from the anchor to the other curve, where both have
// points. They fail, and say why, for a curve of fewer than four points, for one whose quality does
// not rise with its bitrate, and for two that do not overlap.

// In percent of the anchor's bitrate, at equal quality. Below 0, the other curve is cheaper.
absl::StatusOr<double> BdRate(const RateCurve& anchor, const RateCurve& other);
// At equal bitrate. Above 0, the other curve is better.
absl::StatusOr<double> BdQuality(const RateCurve& anchor, const RateCurve& other);

// The points that no other, nor any mix of two, betters, from the cheapest up.
std::vector<RatePoint> ConvexHull(std::vector<RatePoint> points);

// From this bitrate on, another curve is the best.
struct Takeover {
  std::string from;
  std::string to;
  double bitrate;
  // False if it is only that the one curve ends there, or the other begins.
  bool is_crossing;
};

// Follows the best of the interpolated curves from the lowest bitrate up. Curves of one point do
// not count.
std::vector<Takeover> Takeovers(std::vector<RateCurve> curves);

}  // namespace vmafd
