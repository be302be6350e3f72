// Float motion on the GPU.

#include "kernels/float_motion/float_motion_kernels.h"
#include "kernels/planes/row_sums.cuh"

namespace vmafd::float_motion {
namespace {

constexpr int kThreads = planes::kRowThreads;
constexpr int kStripWidth = kWarpSize - 2 * kRadius;
constexpr int kStripHeight = 16;

// A warp walks down a strip with a column in each lane.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    FloatMotionBlur(const __grid_constant__ BlurArguments arguments) {
  const int frame = blockIdx.z / 2;
  const planes::Plane& plane = arguments.from[blockIdx.z % 2];
  const int left = WarpInGrid() * kStripWidth;
  if (left >= plane.width || !arguments.batch.has_history(frame, 1)) return;
  const auto from = plane.view<T>(arguments.batch, frame, 0);
  const auto to = arguments.to[blockIdx.z % 2].view<float>(arguments.batch, frame, 0);
  const int top = blockIdx.y * kStripHeight;
  float column[kStripHeight + 2 * kRadius];
#pragma unroll
  for (int i = 0; i < kStripHeight + 2 * kRadius; ++i) {
    column[i] = from.at(Reflect(left - kRadius + Lane(), plane.width),
                        Reflect(top - kRadius + i, plane.height));
  }
#pragma unroll
  for (int i = 0; i < kStripHeight; ++i) {
    float down = 0;
    float across = 0;
#pragma unroll
    for (int k = 0; k <= 2 * kRadius; ++k) down += arguments.taps.at(k - kRadius) * column[i + k];
#pragma unroll
    for (int k = 0; k <= 2 * kRadius; ++k)
      across += arguments.taps.at(k - kRadius) * __shfl_down_sync(kWholeWarp, down, k);
    if (Lane() < kStripWidth && left + Lane() < plane.width && top + i < plane.height)
      to.row(top + i)[left + Lane()] = across;
  }
}

__global__ void __launch_bounds__(kThreads)
    FloatMotionRows(const __grid_constant__ RowArguments arguments) {
  const planes::Plane& plane = arguments.blurred[0];
  const int y = WarpInGrid();
  if (y >= plane.height || !arguments.batch.has_history(blockIdx.y, 1)) return;
  const float* earlier = arguments.row(blockIdx.y, 0, y);
  const float* later = arguments.row(blockIdx.y, 1, y);
  const float total = planes::AddAlongRow<1>(
      plane.width, [&](int x) { return std::array{fabsf(earlier[x] - later[x])}; });
  if (Lane() == 0) arguments.total(blockIdx.y, y) = total;
}

}  // namespace

void BlurOnCuda(Launcher& launcher, const BlurArguments& arguments) {
  const planes::Plane& plane = arguments.from[0];
  launcher.LaunchCuda(kKernels[0],
                      plane.depth == 8 ? FloatMotionBlur<uint8_t> : FloatMotionBlur<uint16_t>,
                      {DivideUp(plane.width, kStripWidth * kThreads / kWarpSize),
                       DivideUp(plane.height, kStripHeight), 2 * arguments.batch.frames},
                      kThreads, arguments);
}

void AddDifferencesOnCuda(Launcher& launcher, const RowArguments& arguments) {
  launcher.LaunchCuda(
      kKernels[1], FloatMotionRows,
      {DivideUp(arguments.blurred[0].height, kThreads / kWarpSize), arguments.batch.frames},
      kThreads, arguments);
}

}  // namespace vmafd::float_motion
