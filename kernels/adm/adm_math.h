// The arithmetic of integer ADM at one position, for host and device. The wraps and odd offsets
// are libvmaf's, and are part of every published score.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/arithmetic.h"
#include "kernels/common/whole_factor.h"

namespace vmafd::adm {

inline constexpr int kScales = 4;
// Horizontal, vertical and diagonal detail.
inline constexpr int kBands = 3;
inline constexpr int kDiagonal = 2;

// ADM's border rule repeats the far edge but not the near one.
VMAFD_HOST_DEVICE constexpr int Mirror(int i, int n) { return i < 0 ? -i : Min(i, 2 * n - 1 - i); }

// Output i of a wavelet filter reads inputs 2i - 1 to 2i + 2.
VMAFD_HOST_DEVICE constexpr int Tap(bool high, int k) {
  constexpr int kLow[] = {15826, 27411, 7345, -4240};
  return high ? (k % 2 == 0 ? 1 : -1) * kLow[3 - k] : kLow[k];
}

VMAFD_HOST_DEVICE constexpr int VerticalShift(int scale, int depth) {
  return scale == 0 ? depth : (scale == 1 ? 0 : 16);
}
VMAFD_HOST_DEVICE constexpr int HorizontalShift(int scale) { return scale % 2 == 0 ? 16 : 15; }

// What a scale hands to the next.
template <int kScale>
using Approximation = std::conditional_t<kScale == 0, int16_t, int32_t>;

// Sums of 32 bits do for scale 0, and for the vertical pass of scale 1.
template <typename Sum>
VMAFD_HOST_DEVICE int32_t Wavelet(bool high, const int32_t (&in)[4], int shift) {
  using Wrapping = std::make_unsigned_t<Sum>;
  Wrapping sum = (Wrapping{1} << shift) >> 1;
  for (int k = 0; k < 4; ++k) sum += static_cast<Wrapping>(Sum{in[k]} * Tap(high, k));
  return static_cast<int32_t>(static_cast<Sum>(sum) >> shift);
}

// RoundShift(a * b, shift) in 64 bits, for a shift below 32. Where CUDA's compiler knows that a
// factor is not negative, it would take five instructions for this one.
VMAFD_HOST_DEVICE int64_t RoundedProduct(int32_t a, int32_t b, int shift) {
  int64_t sum = (1u << shift) >> 1;
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
#else
  sum += int64_t{a} * b;
#endif
  return sum >> shift;
}

inline constexpr float kCosSquaredOfOneDegree = 0x1.ffd814p-1f;

VMAFD_RARELY_CALLED bool IsCloseCallAligned(float p, float u, float v) {
  return double{p} * p >= double{kCosSquaredOfOneDegree} * u * v;
}

// Whether the reference's detail o and the distorted detail t point the same way.
template <typename Sum>
VMAFD_HOST_DEVICE bool SameDirection(int32_t o_h, int32_t o_v, int32_t t_h, int32_t t_v) {
  const auto p = static_cast<float>(Sum{o_h} * t_h + Sum{o_v} * t_v);
  const auto u = static_cast<float>(Sum{o_h} * o_h + Sum{o_v} * o_v);
  const auto v = static_cast<float>(Sum{t_h} * t_h + Sum{t_v} * t_v);
  const float bound = kCosSquaredOfOneDegree * u * v;
  const float margin = p * fabsf(p) - bound;
  // Three roundings come to less than this, so only a closer call needs libvmaf's doubles.
  if (fabsf(margin) < bound * 0x1p-22f) return IsCloseCallAligned(p, u, v);
  return margin >= 0;
}

// A limit on the gain, which is from 1 to 100.
struct GainLimit {
  double value;
  WholeFactor whole;

  static GainLimit Of(double value) {
    return {value, value == std::floor(value) ? WholeFactor::Of(value) : WholeFactor()};
  }

  bool operator==(const GainLimit&) const = default;

  // The size times the limit, rounded down, and at most `most`.
  template <bool kWhole>
  VMAFD_HOST_DEVICE int32_t Apply(uint32_t size, uint32_t most) const {
    if constexpr (kWhole) return Min(whole.Times(size), most);
    return static_cast<int32_t>(Min<double>(size * value, most));
  }
};

VMAFD_HOST_DEVICE int BitLength(uint32_t x) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(x);
#else
  return 32 - std::countl_zero(x);
#endif
}

// 1 / size, with 30 bits of fraction. Restored asks for sizes from 0 to kLargestInverted.
VMAFD_HOST_DEVICE constexpr uint32_t InverseOf(uint32_t size) { return (1u << 30) / Max(size, 1u); }
inline constexpr uint32_t kLargestInverted = 1 << 15;

// The part of t that restores o. The rest of t is added impairment. `inverse_of` gives InverseOf.
template <int kScale, bool kWholeLimit, typename Inverter>
VMAFD_HOST_DEVICE int32_t Restored(int32_t o, int32_t t, bool aligned, const GainLimit& limit,
                                   Inverter inverse_of) {
  const uint32_t size = Magnitude(o);
  const uint32_t along = Max(o < 0 ? -t : t, 0);
  int32_t restored;
  if constexpr (kScale == 0) {
    // Beyond size + 1 the ratio is at its cap anyway, and up to there the product fits.
    const uint32_t inverse = inverse_of(size);
    const int32_t ratio = Min(RoundShift(inverse * Min(along, size + 1), 15), 32768u);
    restored = RoundShift(ratio * o, 15);
  } else {
    const int excess = Max(BitLength(size) - 15, 0);
    const uint32_t inverse = inverse_of(RoundShift(size, excess));
    const uint64_t product = uint64_t{inverse} * (Min(along, 2 * size) << (16 - excess));
    const int32_t ratio = Min(static_cast<uint32_t>(RoundShift(product, 31)), 32768u);
    restored = static_cast<int32_t>(RoundedProduct(ratio, o, 15));
  }
  if (!aligned) return restored;
  const int32_t gained = limit.Apply<kWholeLimit>(Magnitude(restored), along);
  return o < 0 ? -gained : gained;
}

// A coefficient under its band's sensitivity, in its two roles.
struct Weighted {
  // As the signal that is masked.
  uint32_t signal;
  // As a masker of its eight neighbours and of its own place.
  int32_t neighbour;
  int32_t centre;
};

inline constexpr int32_t kNeighbourFactor0 = 4369;
inline constexpr int32_t kCentreFactor0 = 8738;
inline constexpr uint32_t kNeighbourFactor = 143165577;
inline constexpr uint32_t kCentreFactor = 286331153;

VMAFD_HOST_DEVICE uint32_t UnsignedMagnitude(int32_t x) { return x < 0 ? 0u - x : x; }

template <int kScale>
VMAFD_HOST_DEVICE Weighted Weigh(int32_t z, uint32_t multiplier, int band) {
  if constexpr (kScale == 0) {
    const uint32_t product = multiplier * z;
    const int32_t c =
        Magnitude<int32_t>(band == kDiagonal ? static_cast<int32_t>(product + 65535) >> 17
                                             : static_cast<int16_t>(RoundShift(product, 15)));
    return {UnsignedMagnitude(static_cast<int32_t>(product)),
            static_cast<int16_t>(RoundShift(kNeighbourFactor0 * c, 12)),
            static_cast<int16_t>(RoundShift(kCentreFactor0 * c, 12))};
  } else {
    const uint32_t c =
        UnsignedMagnitude(static_cast<int32_t>(RoundShift(int64_t{multiplier} * z, 28)));
    return {c, static_cast<int32_t>((uint64_t{kNeighbourFactor} * c - (1u << 31)) >> 32),
            static_cast<int32_t>((uint64_t{kCentreFactor} * c - (1u << 31)) >> 32)};
  }
}

// How far the threshold is shifted up to meet the signal, and the square of the excess down.
VMAFD_HOST_DEVICE constexpr int ThresholdShift(int scale, int band) {
  return scale > 0 ? 0 : (band == kDiagonal ? 12 : 10);
}
VMAFD_HOST_DEVICE constexpr int SquareShift(int scale, int band) {
  return scale == 0 && band != kDiagonal ? 29 : 30;
}
VMAFD_HOST_DEVICE constexpr int ReferenceSquareShift(int scale) { return scale == 2 ? 30 : 31; }

// The cube of what the signal has above the threshold.
template <int kScale>
VMAFD_HOST_DEVICE int64_t MaskedTerm(uint32_t signal, uint32_t threshold, int band,
                                     int cube_shift) {
  const int32_t x =
      Max(static_cast<int32_t>(signal - (threshold << ThresholdShift(kScale, band))), 0);
  const auto square = static_cast<int32_t>(RoundedProduct(x, x, SquareShift(kScale, band)));
  return RoundedProduct(square, x, cube_shift);
}

// The cube of a reference coefficient's magnitude.
template <int kScale>
VMAFD_HOST_DEVICE uint64_t ReferenceTerm(uint32_t u, int cube_shift) {
  if constexpr (kScale == 0) {
    return uint64_t{u * u} * u;
  } else {
    const auto square = static_cast<uint32_t>(uint64_t{u} * u >> ReferenceSquareShift(kScale));
    return RoundShift(uint64_t{square + 1} * u, cube_shift);
  }
}

}  // namespace vmafd::adm
