// Planes and filters in vectors. Included once for each instruction set.

#if defined(VMAFD_KERNELS_PLANES_PLANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_PLANES_PLANES_INL_H_
#undef VMAFD_KERNELS_PLANES_PLANES_INL_H_
#else
#define VMAFD_KERNELS_PLANES_PLANES_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/planes/planes.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {

// The values of a row from column `x` on. As in LoadInRow, only columns [begin, end) are read.
template <typename T, typename Border>
HWY_INLINE F32 LoadFloats(const planes::View<T>& view, int x, int y, int begin, int end,
                          Border border) {
  if constexpr (std::is_same_v<T, float>) {
    return LoadInRow(kF32, view.row(y), x, begin, end, border);
  } else {
    return hn::ConvertTo(kF32, LoadInRow(kI32, view.row(y), x, begin, end, border)) *
               All(view.unit) -
           All(128);
  }
}

// Reflected at every edge of the plane.
template <typename T>
HWY_INLINE F32 LoadFloats(const planes::View<T>& view, const planes::Plane& plane, int x, int y) {
  return LoadFloats(view, x, Reflect(y, plane.height), 0, plane.width,
                    [&plane](int i) { return Reflect(i, plane.width); });
}

// Taps::Apply in each lane.
template <typename Sample>
HWY_INLINE F32 Apply(const planes::Taps& taps, Sample sample) {
  F32 sum = All(0);
  for (int k = -taps.radius; k <= taps.radius; ++k) sum = sum + All(taps.at(k)) * sample(k);
  return sum;
}

}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
