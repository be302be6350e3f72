// Functions on lanes, in floats alone. Their operations are correctly rounded, so both back ends
// give the same bits.

#if defined(VMAFD_KERNELS_COMMON_FUNCTIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_FUNCTIONS_INL_H_
#undef VMAFD_KERNELS_COMMON_FUNCTIONS_INL_H_
#else
#define VMAFD_KERNELS_COMMON_FUNCTIONS_INL_H_
#endif

#include "kernels/common/lanes-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::VMAFD_LANES {

VMAFD_LANES_INLINE Floats Square(Floats value) { return value * value; }

VMAFD_LANES_INLINE Floats Clamped(Floats value, float low, float high) {
  return Smaller(Larger(value, All(low)), All(high));
}

// Between the two entries of a table that lie around `place`, which is not negative.
// `lookup(table, index)` reads it.
template <typename Reader>
VMAFD_LANES_INLINE Floats Interpolated(const float* table, Floats place, Reader lookup) {
  const Ints step = Truncated(place);
  const Floats below = lookup(table, step);
  return below + (lookup(table + 1, step) - below) * (place - ToFloats(step));
}

VMAFD_LANES_INLINE Floats Interpolated(const float* table, Floats place) {
  return Interpolated(table, place, [](const float* from, Ints index) VMAFD_LANES_LAMBDA {
    return Lookup(from, index);
  });
}

// A positive normal number, as fraction * 2^exponent with the fraction from `least` to twice that.
struct Split {
  Floats fraction;
  Floats exponent;
};

VMAFD_LANES_INLINE Split SplitFrom(Floats value, float least) {
  const Ints exponent = ShiftedDown<23>(Bits(value) - Bits(All(least)));
  return {FromBits(Bits(value) - exponent * (1 << 23)), ToFloats(exponent)};
}

VMAFD_LANES_INLINE Floats BinaryLogarithm(Floats value) {
  const auto [fraction, exponent] = SplitFrom(value, 0.707106781f);
  const Floats t = (fraction - 1.0f) / (fraction + 1.0f);
  const Floats s = t * t;
  return exponent + t * (((0.412198583f * s + 0.577078016f) * s + 0.961796694f) * s + 2.88539008f);
}

VMAFD_LANES_INLINE Floats TwoToThe(Floats exponent) {
  const Floats bounded = Clamped(exponent, -126, 120);
  const Floats whole = bounded + 0x1.8p23f - 0x1.8p23f;
  const Floats r = bounded - whole;
  const Floats high_terms = (1.54035304e-4f * r + 1.33335581e-3f) * r + 9.61812911e-3f;
  const Floats series =
      (((high_terms * r + 5.55041087e-2f) * r + 0.240226507f) * r + 0.693147181f) * r + 1.0f;
  return FromBits((Truncated(whole) + 127) * (1 << 23)) * series;
}

// The base is positive and normal.
VMAFD_LANES_INLINE Floats Raised(Floats base, float exponent) {
  return TwoToThe(exponent * BinaryLogarithm(base));
}

// Adds up to 4,096 values from 0 to 2^38 in each lane, each rounded to a whole number, without
// doubles. A value less its multiples of 2^19 is exact as a float, and adding 2^23 rounds that
// rest.
class WholeSum {
 public:
  static constexpr int kMostTerms = 4096;

  VMAFD_LANES_INLINE WholeSum() : high_(AllInts(0)), low_(AllInts(0)) {}

  VMAFD_LANES_INLINE void Add(Floats value) {
    const Ints high = Truncated(value * 0x1p-19f);
    high_ = high_ + high;
    low_ = low_ + (Bits(value - ToFloats(high) * 0x1p19f + 0x1p23f) - Bits(All(0x1p23f)));
  }

  // On the GPU the whole warp calls this.
  VMAFD_LANES_INLINE void AddTo(int64_t& sum) const { AddLanes<19>(sum, high_, low_); }

 private:
  Ints high_;
  Ints low_;
};

}  // namespace vmafd::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
