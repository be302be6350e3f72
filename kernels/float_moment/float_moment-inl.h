// The sums of powers, for both back ends.

#if defined(VMAFD_KERNELS_FLOAT_MOMENT_FLOAT_MOMENT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_FLOAT_MOMENT_FLOAT_MOMENT_INL_H_
#undef VMAFD_KERNELS_FLOAT_MOMENT_FLOAT_MOMENT_INL_H_
#else
#define VMAFD_KERNELS_FLOAT_MOMENT_FLOAT_MOMENT_INL_H_
#endif

#include "kernels/common/strips-inl.h"
#include "kernels/float_moment/float_moment_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::float_moment::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

template <typename T>
struct Powers {
  using Arguments = float_moment::Arguments;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const auto reference = arguments.pictures[0].view<T>(arguments.batch, strip.frame, strip.layer);
    const auto distorted = arguments.pictures[1].view<T>(arguments.batch, strip.frame, strip.layer);
    Wides sums[kSums] = {};
    for (int row = strip.top; row < strip.bottom; ++row) {
      const Floats x = SamplesOr0(reference.row(row), strip.x, arguments.pictures[0].width);
      const Floats y = SamplesOr0(distorted.row(row), strip.x, arguments.pictures[0].width);
      const Floats terms[kSums] = {x, y, x * x, y * y, (x - y) * (x - y)};
      VMAFD_UNROLL
      for (int i = 0; i < kSums; ++i) sums[i] = sums[i] + Widen(terms[i]);
    }
    VMAFD_UNROLL
    for (int i = 0; i < kSums; ++i)
      AddLanes(arguments.batch.sums.pair<int64_t>(strip.frame, strip.layer)[i], sums[i]);
  }
};

inline void AddPowers(Launcher& launcher, const Arguments& arguments) {
  const planes::Plane& plane = arguments.pictures[0];
  (plane.depth == 8 ? LaunchStrips<Powers<uint8_t>>
                    : LaunchStrips<Powers<uint16_t>>)(launcher, arguments.kernel,
                                                      {plane.width, plane.height,
                                                       arguments.batch.renditions, 32, 32},
                                                      arguments);
}

}  // namespace vmafd::float_moment::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
