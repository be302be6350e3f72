// Elementary functions made of correctly rounded operations, so that every back end agrees.

#if defined(VMAFD_KERNELS_CIEDE_FUNCTIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_CIEDE_FUNCTIONS_INL_H_
#undef VMAFD_KERNELS_CIEDE_FUNCTIONS_INL_H_
#else
#define VMAFD_KERNELS_CIEDE_FUNCTIONS_INL_H_
#endif

#include "kernels/common/lanes-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ciede::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

inline constexpr double kPi = 3.141592653589793;

// The highest power's coefficient comes first.
template <typename V, typename S, int kCount>
VMAFD_LANES_INLINE V Polynomial(V x, const S (&coefficients)[kCount]) {
  V sum = x * coefficients[0] + coefficients[1];
  VMAFD_UNROLL
  for (int i = 2; i < kCount; ++i) sum = sum * x + coefficients[i];
  return sum;
}

// For an odd exponent from 3 to 7.
template <int kExponent, typename V>
VMAFD_LANES_INLINE V Raised(V x) {
  const V square = x * x;
  return kExponent == 3 ? square * x
                        : (kExponent == 5 ? square * square * x : square * square * (square * x));
}

// t^(-1/n) within 1e-15, for t from 0.001 on. Newton's steps in floats take a guess of 4% to 1e-7.
template <int kN>
VMAFD_LANES_INLINE Wides InverseRoot(Wides t) {
  constexpr double kShare = 1.0 / kN;
  const Floats single = Larger(Narrow(t), All(0.001f));
  Floats guess = FromBits(Truncated(static_cast<float>((1 + kShare) * 126.955 * 0x1p23) -
                                    ToFloats(Bits(single)) * static_cast<float>(kShare)));
  const Floats part = single * static_cast<float>(kShare);
  VMAFD_UNROLL
  for (int step = 0; step < 3; ++step)
    guess = guess * (static_cast<float>(1 + kShare) - part * Raised<kN>(guess));
  const Wides root = Widen(guess);
  const Wides error = 1.0 - t * Raised<kN>(root);
  return root + root * error * (kShare + (kShare + 1) * kShare / 2 * error);
}

// The angle of (x, y) from 0 to 2 pi, rounded as libvmaf's is. It is 0 at the origin.
VMAFD_LANES_INLINE Floats Angle(Floats x, Floats y) {
  const Wides low = Widen(Smaller(Absolute(x), Absolute(y)));
  const Wides high = Widen(Larger(Larger(Absolute(x), Absolute(y)), All(1e-30f)));
  const auto steep = low > high * 0.41421356237309503;
  const Wides z = Select(steep, low - high, low) / Select(steep, low + high, high);
  // Interpolates atan(z) / z at Chebyshev's nodes, within 1e-16.
  constexpr double kSeries[] = {0.021132810313338496,
                                -0.0434784293457331,
                                0.056882767804654844,
                                -0.0664022008540203,
                                0.07689951902451446,
                                -0.09090772961650327,
                                0.11111106175584769,
                                -0.14285714180856576,
                                0.19999999998853618,
                                -0.3333333333332843,
                                1.0};
  Wides angle = z * Polynomial(z * z, kSeries) + Select(steep, AllWide(kPi / 4), AllWide(0));
  angle = Select(Absolute(Widen(y)) > Absolute(Widen(x)), kPi / 2 - angle, angle);
  const Floats upper = Narrow(Select(0.0 > Widen(x), kPi - angle, angle));
  return Select(y < 0.0f, Narrow(2 * kPi - Widen(upper)), upper);
}

// From -pi/2 to pi/2.
VMAFD_LANES_INLINE Floats Sine(Floats x) {
  constexpr float kSeries[] = {
      1 / 6227020800.f, -1 / 39916800.f, 1 / 362880.f, -1 / 5040.f, 1 / 120.f, -1 / 6.f, 1};
  return x * Polynomial(x * x, kSeries);
}

// exp(-x), for x >= 0.
VMAFD_LANES_INLINE Floats Decay(Floats x) {
  constexpr float kSeries[] = {1 / 5040.f, 1 / 720.f, 1 / 120.f, 1 / 24.f, 1 / 6.f, 1 / 2.f, 1, 1};
  x = Smaller(x, All(40));
  const Ints halvings = Truncated(x * 1.44269504f + 0.5f);
  return Polynomial(ToFloats(halvings) * 0.693147181f - x, kSeries) *
         FromBits((127 - halvings) * (1 << 23));
}

}  // namespace vmafd::ciede::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
