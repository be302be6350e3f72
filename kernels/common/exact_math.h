// Functions made of correctly rounded operations alone, so that host and device give the same bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/common/arithmetic.h"

namespace vmafd {

// Within 3 units in the last place, for any argument that is not subnormal.
VMAFD_HOST_DEVICE double Log2(double x) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!(x > 0)) return x == 0 ? -kInfinity : std::numeric_limits<double>::quiet_NaN();
  if (x == kInfinity) return x;
  constexpr int64_t kRootOfHalf = 0x3fe6a09e667f3bcd;
  const int64_t exponent = (std::bit_cast<int64_t>(x) - kRootOfHalf) >> 52;
  const auto fraction = std::bit_cast<double>(std::bit_cast<int64_t>(x) - (exponent << 52));
  const double t = (fraction - 1) / (fraction + 1);
  constexpr double kSeries[] = {1. / 21, 1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11,
                                1. / 9,  1. / 7,  1. / 5,  1. / 3,  1};
  double sum = 0;
  for (const double term : kSeries) sum = sum * (t * t) + term;
  return static_cast<int>(exponent) + t * sum * 2.8853900817779268;
}

// For x >= 0 and a positive exponent. Within a unit in the last place.
VMAFD_HOST_DEVICE float Power(float x, float exponent) {
  const double log = Clamp(exponent * Log2(x), -200.0, 200.0);
  const auto whole = static_cast<int64_t>(log);
  const double rest = (log - static_cast<double>(whole)) * 0.6931471805599453;
  constexpr double kSeries[] = {1. / 11, 1. / 10, 1. / 9, 1. / 8, 1. / 7, 1. / 6,
                                1. / 5,  1. / 4,  1. / 3, 1. / 2, 1};
  double sum = 1;
  for (const double factor : kSeries) sum = 1 + sum * rest * factor;
  return static_cast<float>(sum * std::bit_cast<double>((whole + 1023) << 52));
}

}  // namespace vmafd
