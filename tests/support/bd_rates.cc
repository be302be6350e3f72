// Gives the tests in Python the product's BD-rates. Each line of standard input is a curve, as
// bitrates and qualities in turn. For every two it prints the BD-rate and the BD-quality, or "nan".

#include <cmath>
#include <iostream>
#include <sstream>
#include <string>

#include "absl/strings/str_format.h"
#include "client/decide/bd_rate.h"

namespace {

vmafd::RateCurve CurveOf(const std::string& line) {
  vmafd::RateCurve curve;
  std::istringstream numbers(line);
  for (vmafd::RatePoint point{}; numbers >> point.bitrate >> point.quality;)
    curve.points.push_back(point);
  return curve;
}

}  // namespace

int main() {
  for (std::string anchor, other;
       std::getline(std::cin, anchor) && std::getline(std::cin, other);) {
    absl::PrintF("%.17g %.17g\n", vmafd::BdRate(CurveOf(anchor), CurveOf(other)).value_or(NAN),
                 vmafd::BdQuality(CurveOf(anchor), CurveOf(other)).value_or(NAN));
  }
}
