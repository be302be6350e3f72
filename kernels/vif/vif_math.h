// The arithmetic of integer VIF, for host and device.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "kernels/common/arithmetic.h"
#include "kernels/common/whole_factor.h"

namespace vmafd::vif {

inline constexpr int kScales = 4;

constexpr int Radius(int scale) { return 8 >> scale; }

// The weight at offset k from the centre. Each scale's weights sum to 65536.
constexpr int Tap(int scale, int k) {
  constexpr int kFromCentre[kScales][9] = {{7784, 7455, 6547, 5274, 3896, 2640, 1640, 935, 489},
                                           {14692, 12590, 7925, 3663, 1244},
                                           {26386, 16004, 3571},
                                           {43728, 10904}};
  return Magnitude(k) <= 8 ? kFromCentre[scale][Magnitude(k)] : 0;
}

// Variances are in squared 8-bit units times 65536. A pixel whose reference varies less than the
// noise is flat.
inline constexpr int32_t kNoise = 131072;
inline constexpr int32_t kLogOfNoise = 17 * 2048;
inline constexpr double kEpsilon = 65536 * 1.0e-10;
// Stands for the reference's variance in lanes outside the picture.
inline constexpr int32_t kNoPixel = INT32_MIN;

// libvmaf's logarithm is 2048 * log2, from a table on the top 16 bits of its argument. That table
// steps at most once in any 8 entries. So the bits of the argument as a float, which are linear
// between powers of two, need only an offset for each 8 entries that puts a carry at that step.
inline constexpr int kLogTableSize = 4096;
using LogTable = std::array<uint16_t, kLogTableSize>;
// The host's table, built on first use.
const LogTable& GetLogTable();

// What the float's exponent bias adds to BiasedLog.
inline constexpr int32_t kLogBias = 127 * 2048;

// The logarithm plus kLogBias. Any argument reads inside the table.
VMAFD_HOST_DEVICE int32_t BiasedLog(const uint16_t* table, uint32_t value) {
#ifdef __CUDA_ARCH__
  const uint32_t bits = __float_as_uint(__uint2float_rz(value));
#else
  // Without the first bit that it drops, the conversion cannot round up.
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value & ~(value >> 24)));
#endif
  return static_cast<int32_t>(((bits >> 8) + table[(bits >> 11) % kLogTableSize]) >> 4);
}

// A variance or covariance, from the mean of the products and the two means.
VMAFD_HOST_DEVICE int32_t Central(uint32_t product_mean, uint32_t mean_a, uint32_t mean_b) {
  return static_cast<int32_t>(product_mean - RoundShift(uint64_t{mean_a} * mean_b, 32));
}

// The distorted pixel as a gain on the reference plus noise, in two variances.
struct Channel {
  // What the gain makes of the reference's. Valid samples keep it below 2^31.
  uint32_t signal;
  // The residual's, plus kNoise.
  uint32_t noise;
};

// libvmaf's arithmetic, in which each operation rounds on its own. It means something only if
// a >= kNoise, b > 0 and c > 0: the variances and the covariance.
VMAFD_RARELY_CALLED Channel FitChannel(int32_t a, int32_t b, int32_t c) {
  const double gain = c / (a + kEpsilon);
  const uint32_t residual = Max(static_cast<int32_t>(b - gain * c), 0);
  return {static_cast<uint32_t>(gain * gain * a), residual + kNoise};
}

// Within a unit in the last place of 1 / a.
VMAFD_HOST_DEVICE float RoughInverse(int32_t a) {
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(static_cast<float>(a)));
  return inverse;
#else
  return 1 / static_cast<float>(a);
#endif
}

// FitChannel without doubles. Returns false, less than once in 10,000 times, if it cannot be sure.
//
// Both variances come from c * c / a, which kEpsilon lowers by more than any rounding raises it,
// and by less than a quarter. So they follow from the greatest whole number below that quotient,
// unless the quotient only just exceeds it. Floats guess the quotient, and its remainder is exact.
VMAFD_HOST_DEVICE bool FitChannelQuickly(int32_t a, int32_t b, int32_t c, float rough_inverse,
                                         Channel& channel) {
  const auto covariance = static_cast<float>(c);
  const auto guess = static_cast<int32_t>(covariance * rough_inverse * covariance);
  const int64_t missed = int64_t{c} * c - int64_t{guess} * a;
  // Adding this leaves a float's nearest whole number in its low bits.
  constexpr float kRounder = 0x1.8p23f;
  const uint32_t steps =
      std::bit_cast<uint32_t>(fmaf(static_cast<float>(static_cast<int32_t>(missed >> 11)),
                                   rough_inverse * 2048, kRounder)) -
      std::bit_cast<uint32_t>(kRounder);
  const auto remainder = static_cast<int32_t>(static_cast<uint32_t>(missed) - steps * a);
  const uint32_t below = guess + steps - (remainder <= 0);
  channel = {below, Max(static_cast<int32_t>(b - below - 1), 0) + uint32_t{kNoise}};
  return static_cast<uint32_t>(remainder) - 1 > (below + a) >> 16;
}

// A limit on the gain, which is from 1 to 100.
struct GainLimit {
  double value;
  // Exists if the limit is a whole number.
  WholeFactor square;

  static GainLimit Of(double value) {
    return {value, value == std::floor(value) ? WholeFactor::Of(value * value) : WholeFactor()};
  }

  bool operator==(const GainLimit&) const = default;

  // The signal that a channel has at the limit. Rounding keeps order, so the lesser of this and a
  // channel's own is the signal at the lesser gain.
  template <bool kWhole>
  VMAFD_HOST_DEVICE uint32_t Signal(int32_t a) const {
    if constexpr (kWhole) return square.Times(a);
    return static_cast<uint32_t>(Min(value * value * a, 0x1p31));
  }
};

}  // namespace vmafd::vif
