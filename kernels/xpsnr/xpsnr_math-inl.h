// XPSNR's filters, for both back ends. `at(i, j)` is the sample i columns and j rows from the top
// left of a cell.

#if defined(VMAFD_KERNELS_XPSNR_XPSNR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_XPSNR_XPSNR_MATH_INL_H_
#undef VMAFD_KERNELS_XPSNR_XPSNR_MATH_INL_H_
#else
#define VMAFD_KERNELS_XPSNR_XPSNR_MATH_INL_H_
#endif

#include "kernels/common/lanes-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::xpsnr::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

template <int kStep, typename At>
VMAFD_LANES_INLINE Ints CellSum(At at) {
  if constexpr (kStep == 1) {
    return at(0, 0);
  } else {
    return at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1);
  }
}

template <int kStep, typename At>
VMAFD_LANES_INLINE Ints HighPass(At at) {
  // The two samples of a row that lie so far outside the cell's columns.
  const auto outside = [&](int distance, int j) VMAFD_LANES_LAMBDA {
    return at(-distance, j) + at(kStep - 1 + distance, j);
  };
  if constexpr (kStep == 1) {
    return 12 * at(0, 0) - 2 * (outside(1, 0) + at(0, -1) + at(0, 1)) - outside(1, -1) -
           outside(1, 1);
  } else {
    const auto mirrored = [&](int distance, int rows) VMAFD_LANES_LAMBDA {
      return outside(distance, -rows) + outside(distance, 1 + rows);
    };
    return 12 * mirrored(0, 0) - 3 * (mirrored(1, 0) + mirrored(0, 1)) - 2 * mirrored(1, 1) -
           (mirrored(2, 0) + mirrored(2, 1) + mirrored(0, 2) + mirrored(1, 2));
  }
}

}  // namespace vmafd::xpsnr::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
