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

struct Powers {
  using Arguments = float_moment::Arguments;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const auto reference =
        arguments.pictures[0].view<uint16_t>(arguments.batch, strip.frame, strip.layer);
    const auto distorted =
        arguments.pictures[1].view<uint16_t>(arguments.batch, strip.frame, strip.layer);
    constexpr int kTerms = 1 + psnr::kMoments;
    Wides sums[kTerms] = {};
    for (int row = strip.top; row < strip.bottom; ++row) {
      const Floats x = SamplesOr0(reference.row(row), strip.x, arguments.pictures[0].width);
      const Floats y = SamplesOr0(distorted.row(row), strip.x, arguments.pictures[0].width);
      const Floats terms[kTerms] = {(x - y) * (x - y), x, y, x * x, y * y};
      VMAFD_UNROLL
      for (int i = 0; i < kTerms; ++i) sums[i] = sums[i] + Widen(terms[i]);
    }
    int64_t* totals = arguments.batch.sums.pair<int64_t>(strip.frame, strip.layer);
    AddLanes(totals[psnr::kSquaredErrors], sums[0]);
    VMAFD_UNROLL
    for (int i = 0; i < psnr::kMoments; ++i) AddLanes(totals[psnr::kReference + i], sums[1 + i]);
  }
};

inline void AddPowers(Launcher& launcher, const Arguments& arguments) {
  const planes::Plane& plane = arguments.pictures[0];
  LaunchStrips<Powers>(launcher, arguments.kernel,
                       {plane.width, plane.height, arguments.batch.renditions, 32, 32}, arguments);
}

}  // namespace vmafd::float_moment::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
