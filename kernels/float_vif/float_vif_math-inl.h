// Float VIF at one pixel. Included once for each instruction set, and for the GPU.

#if defined(VMAFD_KERNELS_FLOAT_VIF_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_FLOAT_VIF_MATH_INL_H_
#undef VMAFD_KERNELS_FLOAT_VIF_MATH_INL_H_
#else
#define VMAFD_KERNELS_FLOAT_VIF_MATH_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/float_vif/float_vif_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::float_vif::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

struct Moments {
  Floats at[kMoments];
};

VMAFD_LANES_INLINE Moments Products(Floats x, Floats y) { return {x, y, x * x, y * y, x * y}; }

// libvmaf's polynomial for log2(1 + signal / (residual + noise)).
VMAFD_LANES_INLINE Floats Information(Floats signal, Floats residual, double noise) {
  const Ints bits = Bits(Narrow(1.0 + Widen(signal) / (Widen(residual) + noise)));
  const Floats t = FromBits((bits & 0x7fffff) + 0x3f800000) - 1.0f;
  Floats sum = All(-0.012671635276421f) * t + All(0.064841182402670f);
  sum = ((sum * t + All(-0.157048836463065f)) * t + All(0.257167726303123f)) * t +
        All(-0.353800560300520f);
  sum = ((sum * t + All(0.480131410397451f)) * t + All(-0.721314327952201f)) * t +
        All(1.442694803896991f);
  return ToFloats(ShiftedDown<23>(bits) - 127) + sum * t;
}

struct Terms {
  Floats num;
  Floats den;
};

VMAFD_LANES_INLINE Terms TermsOf(const Moments& filtered, const Statistic& statistic) {
  const Floats* m = filtered.at;
  const Floats zero = All(0);
  const Floats epsilon = All(1e-10f);
  const Floats a = Larger(m[kXX] - m[kX] * m[kX], zero);
  const Floats b = Larger(m[kYY] - m[kY] * m[kY], zero);
  const Floats c = m[kXY] - m[kX] * m[kY];
  const Floats gain = c / (a + epsilon);
  const Floats limited = Smaller(gain, All(statistic.gain_limit));
  const Floats num =
      Information(limited * limited * a, Larger(b - gain * c, epsilon), statistic.noise);
  const auto flat = a < All(statistic.least_texture);
  return {Select(flat, All(1) - b * All(statistic.flat_weight),
                 Select(Both(c >= zero, b >= epsilon), num, zero)),
          Select(flat, All(1), Information(a, zero, statistic.noise))};
}

}  // namespace vmafd::float_vif::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
