// XPSNR on the GPU. A block of threads takes a block of the picture, with a warp for each row.

#include "kernels/xpsnr/xpsnr_kernels.h"
#include "kernels/xpsnr/xpsnr_math-inl.h"

namespace vmafd::xpsnr {
namespace {

constexpr int kWarps = 4;

// Adds `term(x, y)` over this block's part of a plane of that size.
template <typename Term>
__device__ __forceinline__ void AddBlock(const Arguments& arguments, Size size, Size block,
                                         int64_t& sum, Term term) {
  const int left = blockIdx.x % arguments.across * block.width;
  const int top = blockIdx.x / arguments.across * block.height;
  const int right = Min(left + block.width, size.width);
  const int bottom = Min(top + block.height, size.height);
  int64_t own = 0;
  for (int y = top + threadIdx.x / kWarpSize; y < bottom; y += kWarps) {
    for (int x = left + Lane(); x < right; x += kWarpSize) own += term(x, y);
  }
  AddWarpToSum(&sum, own);
}

template <typename T, int kStep>
__device__ __forceinline__ void AddActivity(const Arguments& arguments) {
  const Size size = arguments.planes[0].size;
  const Size cells = arguments.cells();
  const int side = arguments.planes[0].block.width / kStep;
  const auto samples_of = [size](const T* plane, int x, int y) {
    return [=](int i, int j) -> int {
      return __ldg(plane + Min(y * kStep + j, size.height - 1) * size.width +
                   Min(x * kStep + i, size.width - 1));
    };
  };
  const T* frames[3];
  int weights[3];
#pragma unroll
  for (int back = 0; back < 3; ++back) {
    weights[back] = arguments.temporal_weight(blockIdx.y, back);
    frames[back] = arguments.batch.reference<T>(blockIdx.y, weights[back] != 0 ? back : 0);
  }
  Activity& activity = arguments.batch.sums.reference<Activity>(blockIdx.y)[blockIdx.x];
  AddBlock(arguments, cells, {side, side}, activity.spatial, [&](int x, int y) {
    if (x == 0 || y == 0 || x == cells.width - 1 || y == cells.height - 1) return 0;
    return Magnitude(on_gpu::HighPass<kStep>(samples_of(frames[0], x, y)));
  });
  AddBlock(arguments, cells, {side, side}, activity.temporal, [&](int x, int y) {
    int change = 0;
#pragma unroll
    for (int back = 0; back < 3; ++back) {
      if (weights[back] != 0)
        change += weights[back] * on_gpu::CellSum<kStep>(samples_of(frames[back], x, y));
    }
    return Magnitude(change);
  });
}

template <typename T>
__device__ __forceinline__ void AddErrors(const Arguments& arguments) {
  const Batch& batch = arguments.batch;
  Errors& errors = batch.sums.side<Errors>(blockIdx.y, blockIdx.z)[blockIdx.x];
  for (int index = 0; index < arguments.plane_count; ++index) {
    const Plane& plane = arguments.planes[index];
    const T* reference = batch.reference<T>(blockIdx.y) + plane.offset;
    const T* distorted = batch.distorted<T>(blockIdx.y, blockIdx.z - 1) + plane.offset;
    AddBlock(arguments, plane.size, plane.block, errors.of_plane[index], [&](int x, int y) {
      const int place = y * plane.size.width + x;
      const uint32_t error = __ldg(reference + place) - __ldg(distorted + place);
      return error * error;
    });
  }
}

template <typename T>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    Xpsnr(const __grid_constant__ Arguments arguments) {
  if (blockIdx.z > 0) return AddErrors<T>(arguments);
  if (arguments.step == 1) AddActivity<T, 1>(arguments);
  if (arguments.step == 2) AddActivity<T, 2>(arguments);
}

}  // namespace

void AddBlocksOnCuda(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCuda(
      kKernels[0], arguments.depth == 8 ? Xpsnr<uint8_t> : Xpsnr<uint16_t>,
      {arguments.across * arguments.down, arguments.batch.frames, 1 + arguments.batch.renditions},
      kWarps * kWarpSize, arguments);
}

}  // namespace vmafd::xpsnr
