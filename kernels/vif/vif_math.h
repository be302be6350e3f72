// The arithmetic of integer VIF, for host and device.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "kernels/common/arithmetic.h"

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

// The correctly rounded quotient, for operands far from the ends of the exponent's range.
VMAFD_HOST_DEVICE double Divide(double dividend, double divisor) {
#ifdef __CUDA_ARCH__
  // Newton and Markstein's steps. The compiler's own division adds a branch for extreme operands,
  // which keeps neighbouring pixels from overlapping.
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(divisor));
  const double error = fma(-divisor, inverse, 1.0);
  inverse = fma(inverse, fma(error, error, error), inverse);
  inverse = fma(inverse, fma(-divisor, inverse, 1.0), inverse);
  const double quotient = dividend * inverse;
  return fma(fma(-divisor, quotient, dividend), inverse, quotient);
#else
  return dividend / divisor;
#endif
}

// The distorted pixel as a gain on the reference plus noise.
struct Channel {
  double gain;
  double reference_variance;
  // The residual's variance plus kNoise.
  uint32_t noise;
};

// Means something only if a >= kNoise, b > 0 and c > 0: the variances and the covariance. Each
// operation rounds on its own.
VMAFD_HOST_DEVICE Channel FitChannel(int32_t a, int32_t b, int32_t c) {
  const double gain = Divide(c, a + kEpsilon);
  const uint32_t residual = Max(static_cast<int32_t>(b - gain * c), 0);
  return {gain, static_cast<double>(a), residual + kNoise};
}

// The variance of all that the channel delivers. Valid samples keep it below 2^31.
VMAFD_HOST_DEVICE uint32_t Delivered(const Channel& channel, double gain_limit) {
  const double gain = Min(channel.gain, gain_limit);
  return static_cast<uint32_t>(gain * gain * channel.reference_variance) + channel.noise;
}

}  // namespace vmafd::vif
