// PU-PSNR's kernel, for both back ends.

#if defined(VMAFD_KERNELS_PU_PSNR_PU_PSNR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_PU_PSNR_PU_PSNR_INL_H_
#undef VMAFD_KERNELS_PU_PSNR_PU_PSNR_INL_H_
#else
#define VMAFD_KERNELS_PU_PSNR_PU_PSNR_INL_H_
#endif

#include "kernels/light/light-inl.h"
#include "kernels/pu_psnr/pu_psnr_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::pu_psnr::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// PU21, for banding with glare: steps of it are about equally visible.
VMAFD_LANES_INLINE Floats Uniform(Floats luminance) {
  const Floats z = Raised(Clamped(luminance, 0.005f, 10000), 0.9062562627f);
  const Floats ratio = (0.353487901f + 0.3734658629f * z) / (1.0f + 8.277049286e-5f * z);
  return 596.3148142f * (Raised(ratio, 0.09150303166f) - 0.9099517204f);
}

// A layer is a rendition.
template <typename T>
struct Errors {
  using Arguments = pu_psnr::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const Batch& batch = arguments.batch;
    const DevicePicture pictures[] = {batch.picture(tile.frame, 0),
                                      batch.picture(tile.frame, 1 + tile.layer)};
    WholeSum sum;
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Floats values[2];
      VMAFD_UNROLL_ON_GPU
      for (int side = 0; side < 2; ++side) {
        values[side] = Uniform(light::VMAFD_LANES::Mixture(
            arguments.luminance,
            light::VMAFD_LANES::LightAt<T>(arguments.model, batch, pictures[side], x, y)));
      }
      sum.Add(tile.Inside(x, Square(values[0] - values[1]) * (1 / kUnit)));
    });
    sum.AddTo(*batch.sums.pair<int64_t>(tile.frame, tile.layer));
  }
};

inline void AddErrors(Launcher& launcher, const Arguments& arguments) {
  const Tiles tiles = {arguments.model.size, arguments.batch.frames, arguments.batch.renditions};
  (arguments.model.depth == 8
       ? LaunchTiles<Errors<uint8_t>>
       : LaunchTiles<Errors<uint16_t>>)(launcher, kKernels[0], tiles, arguments);
}

}  // namespace vmafd::pu_psnr::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
