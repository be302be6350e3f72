// PSNR on the GPU. A block takes one piece, 16 bytes to a load.

#include "kernels/common/warp.cuh"
#include "kernels/psnr/psnr_kernels.h"

namespace vmafd::psnr {
namespace {

constexpr int kThreads = 128;

__device__ __forceinline__ int64_t Square(uint32_t magnitude) { return magnitude * magnitude; }

template <typename T>
__device__ __forceinline__ int64_t SquaredErrors(uint32_t a, uint32_t b) {
  if constexpr (sizeof(T) == 1) {
    const uint32_t errors = __vabsdiffu4(a, b);
    return __dp4a(errors, errors, 0u);
  } else {
    const uint32_t errors = __vabsdiffu2(a, b);
    return Square(errors & 0xffff) + Square(errors >> 16);
  }
}

template <typename T>
__global__ void __launch_bounds__(kThreads) Psnr(const __grid_constant__ Arguments arguments) {
  constexpr int kPerLoad = sizeof(uint4) / sizeof(T);
  const Piece piece(arguments, blockIdx.x);
  const T* a = arguments.batch.reference<T>(blockIdx.y) + piece.offset;
  const T* b = arguments.batch.distorted<T>(blockIdx.y, blockIdx.z) + piece.offset;
  // Both pictures are aligned alike.
  const int head = Min((kPerLoad - piece.offset % kPerLoad) % kPerLoad, piece.length);
  const int loads = (piece.length - head) / kPerLoad;
  int64_t sum = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < loads; i += kThreads) {
    const uint4 x = __ldg(reinterpret_cast<const uint4*>(a + head) + i);
    const uint4 y = __ldg(reinterpret_cast<const uint4*>(b + head) + i);
    sum += SquaredErrors<T>(x.x, y.x) + SquaredErrors<T>(x.y, y.y) + SquaredErrors<T>(x.z, y.z) +
           SquaredErrors<T>(x.w, y.w);
  }
  const int loose = threadIdx.x < head ? threadIdx.x : threadIdx.x + loads * kPerLoad;
  if (loose < piece.length) sum += SquaredErrors<T>(a[loose], b[loose]);
  AddWarpToSum(arguments.batch.sums.pair<int64_t>(blockIdx.y, blockIdx.z) + piece.plane, sum);
}

}  // namespace

void SquaredErrorsOnCuda(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCuda(kKernels[0], arguments.depth == 8 ? Psnr<uint8_t> : Psnr<uint16_t>,
                      {arguments.all_pieces(), arguments.batch.frames, arguments.batch.renditions},
                      kThreads, arguments);
  if (arguments.with_map)
    team::LaunchCuda<ErrorSizes, kThreads>(launcher, kKernels[1], ErrorSizes::GridOf(arguments),
                                           arguments);
}

}  // namespace vmafd::psnr
