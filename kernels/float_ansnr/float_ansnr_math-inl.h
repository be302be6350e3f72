// Float ANSNR at one pixel.

#if defined(VMAFD_KERNELS_FLOAT_ANSNR_FLOAT_ANSNR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_FLOAT_ANSNR_FLOAT_ANSNR_MATH_INL_H_
#undef VMAFD_KERNELS_FLOAT_ANSNR_FLOAT_ANSNR_MATH_INL_H_
#else
#define VMAFD_KERNELS_FLOAT_ANSNR_FLOAT_ANSNR_MATH_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/float_ansnr/float_ansnr_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::float_ansnr::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// The reference's filter has the radius 1, and the distorted picture's 2.
template <int kRadius, typename T>
VMAFD_LANES_INLINE Floats Smoothed(const planes::View<T>& view, const planes::Plane& plane, int x,
                                   int y) {
  constexpr int kFromCentre[2][3][3] = {{{4, 2}, {2, 1}}, {{127, 52, 12}, {52, 31, 7}, {12, 7, 2}}};
  Floats sum = All(0);
  VMAFD_UNROLL
  for (int j = -kRadius; j <= kRadius; ++j) {
    const T* row = view.row(Mirror(y + j, plane.height));
    Floats across = All(0);
    VMAFD_UNROLL
    for (int i = -kRadius; i <= kRadius; ++i) {
      const auto tap = static_cast<float>(kFromCentre[kRadius - 1][Magnitude(j)][Magnitude(i)] /
                                          (kRadius == 1 ? 16.0 : 571.0));
      across = across + tap * (Samples(row, x + i, 1, plane.width,
                                       [&](int at) { return Mirror(at, plane.width); }) *
                                   view.unit -
                               128.0f);
    }
    sum = sum + across;
  }
  return sum;
}

struct Energies {
  Floats signal;
  Floats noise;
};

template <typename T>
VMAFD_LANES_INLINE Energies EnergiesAt(const planes::View<T>& reference,
                                       const planes::View<T>& distorted, const planes::Plane& plane,
                                       int x, int y) {
  const Floats signal = Smoothed<1>(reference, plane, x, y);
  const Floats noise = signal - Smoothed<2>(distorted, plane, x, y);
  return {signal * signal, noise * noise};
}

}  // namespace vmafd::float_ansnr::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
