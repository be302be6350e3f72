// Float ADM at one position. Included once for each instruction set, and for the GPU.

#if defined(VMAFD_KERNELS_FLOAT_ADM_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_FLOAT_ADM_MATH_INL_H_
#undef VMAFD_KERNELS_FLOAT_ADM_MATH_INL_H_
#else
#define VMAFD_KERNELS_FLOAT_ADM_MATH_INL_H_
#endif

#include "kernels/common/exact_math.h"
#include "kernels/common/lanes-inl.h"
#include "kernels/float_adm/float_adm_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::float_adm::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// Output i reads inputs 2i - 1 to 2i + 2.
VMAFD_LANES_INLINE Floats Wavelet(bool high, const Floats (&in)[4]) {
  constexpr float kLow[] = {0.482962913144690f, 0.836516303737469f, 0.224143868041857f,
                            -0.129409522550921f};
  return All(high ? kLow[3] : kLow[0]) * in[0] + All(high ? -kLow[2] : kLow[1]) * in[1] +
         All(high ? kLow[1] : kLow[2]) * in[2] + All(high ? -kLow[0] : kLow[3]) * in[3];
}

struct Coefficients {
  Floats approximation;
  Floats detail[kBands];
};

// From four columns of the vertical pass.
VMAFD_LANES_INLINE Coefficients Across(const Floats (&low)[4], const Floats (&high)[4]) {
  return {Wavelet(false, low), {Wavelet(false, high), Wavelet(true, low), Wavelet(true, high)}};
}

// Magnitudes under the bands' weights, in the order of the sums.
struct Weighted {
  Floats at[kSums];

  // What masks the restored detail is the added impairment, and the reverse.
  VMAFD_LANES_INLINE Floats Masker(int role) const {
    const Floats* other = at + (1 - role) * kBands;
    return other[0] + other[1] + other[2];
  }
};

VMAFD_LANES_INLINE Weighted Decouple(const Floats (&o)[kBands], const Floats (&t)[kBands],
                                     const Variant& variant, int scale) {
  const Floats zero = All(0);
  const Floats dot = o[0] * t[0] + o[1] * t[1];
  const auto aligned =
      Both(dot >= zero, dot * dot >= All(adm::kCosSquaredOfOneDegree) *
                                         (o[0] * o[0] + o[1] * o[1]) * (t[0] * t[0] + t[1] * t[1]));
  Weighted weighted;
  for (int band = 0; band < kBands; ++band) {
    Floats restored = Smaller(Larger(t[band] / (o[band] + All(1e-30f)), zero), All(1)) * o[band];
    const Floats gained = restored * All(variant.gain_limit);
    restored = Select(Both(aligned, restored > zero), Smaller(gained, t[band]),
                      Select(Both(aligned, restored < zero), Larger(gained, t[band]), restored));
    const Floats weight = All(variant.weights[scale][band == adm::kDiagonal]);
    weighted.at[band] = Absolute(weight * restored);
    weighted.at[kBands + band] = Absolute(weight * (t[band] - restored));
    weighted.at[2 * kBands + band] = Absolute(weight * o[band]);
  }
  return weighted;
}

// `masker(dx, dy)` lies around the position.
template <typename Masker>
VMAFD_LANES_INLINE Floats Threshold(Masker masker, const Variant& variant) {
  Floats sum = All(0);
  for (int dx = -1; dx <= 1; ++dx) sum = sum + (masker(dx, -1) + masker(dx, 0) + masker(dx, 1));
  return (sum + masker(0, 0)) * All(variant.masking);
}

VMAFD_LANES_INLINE Floats Term(Floats signal, Floats threshold, float exponent) {
  const Floats x = Larger(signal - threshold, All(0));
  return exponent == 3 ? x * x * x
                       : EachLane(x, [exponent](float value) { return Power(value, exponent); });
}

}  // namespace vmafd::float_adm::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
