// Float ANSNR on the GPU. A warp takes a row.

#include "kernels/float_ansnr/float_ansnr_math-inl.h"
#include "kernels/planes/row_sums.cuh"

namespace vmafd::float_ansnr {
namespace {

template <typename T>
__global__ void __launch_bounds__(planes::kRowThreads)
    FloatAnsnr(const __grid_constant__ Arguments arguments) {
  const planes::Plane& plane = arguments.pictures[0];
  const int y = WarpInGrid();
  if (y >= plane.height) return;
  const auto reference = plane.view<T>(arguments.batch, blockIdx.y, blockIdx.z);
  const auto distorted = arguments.pictures[1].view<T>(arguments.batch, blockIdx.y, blockIdx.z);
  const float total = planes::AddAlongRow<2>(plane.width, [&](int x) {
    const auto [signal, noise] = on_gpu::EnergiesAt(reference, distorted, plane, x, y);
    return std::array{signal, noise};
  });
  if (Lane() < 2) arguments.total(blockIdx.y, blockIdx.z, Lane(), y) = total;
}

}  // namespace

void AddEnergiesOnCuda(Launcher& launcher, const Arguments& arguments) {
  const planes::Plane& plane = arguments.pictures[0];
  launcher.LaunchCuda(kKernels[0], plane.depth == 8 ? FloatAnsnr<uint8_t> : FloatAnsnr<uint16_t>,
                      {DivideUp(plane.height, planes::kRowThreads / kWarpSize),
                       arguments.batch.frames, arguments.batch.renditions},
                      planes::kRowThreads, arguments);
}

}  // namespace vmafd::float_ansnr
