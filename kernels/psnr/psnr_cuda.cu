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

// A thread's share of a piece keeps these within 32 bits.
template <typename T>
struct Moments {
  __device__ __forceinline__ void Add(uint32_t reference, uint32_t distorted) {
    const uint32_t words[2] = {reference, distorted};
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const uint32_t word = words[side];
      uint32_t& squares = sums[kReferenceSquares - kReference + side];
      if constexpr (sizeof(T) == 1) {
        sums[side] = __dp4a(word, 0x01010101u, sums[side]);
        squares = __dp4a(word, word, squares);
      } else {
        sums[side] += (word & 0xffff) + (word >> 16);
        squares += (word & 0xffff) * (word & 0xffff) + (word >> 16) * (word >> 16);
      }
    }
  }

  uint32_t sums[kMoments] = {};
};

template <typename T, bool kWithMoments>
__global__ void __launch_bounds__(kThreads) Psnr(const __grid_constant__ Arguments arguments) {
  constexpr int kPerLoad = sizeof(uint4) / sizeof(T);
  const Piece piece(arguments, blockIdx.x);
  const T* a = arguments.batch.reference<T>(blockIdx.y) + piece.offset;
  const T* b = arguments.batch.distorted<T>(blockIdx.y, blockIdx.z) + piece.offset;
  // Both pictures are aligned alike.
  const int head = Min((kPerLoad - piece.offset % kPerLoad) % kPerLoad, piece.length);
  const int loads = (piece.length - head) / kPerLoad;
  int64_t sum = 0;
  Moments<T> moments;
  const auto add = [&](uint32_t x, uint32_t y) {
    sum += SquaredErrors<T>(x, y);
    if constexpr (kWithMoments) moments.Add(x, y);
  };
#pragma unroll 4
  for (int i = threadIdx.x; i < loads; i += kThreads) {
    const uint4 x = __ldg(reinterpret_cast<const uint4*>(a + head) + i);
    const uint4 y = __ldg(reinterpret_cast<const uint4*>(b + head) + i);
    add(x.x, y.x), add(x.y, y.y), add(x.z, y.z), add(x.w, y.w);
  }
  const int loose = threadIdx.x < head ? threadIdx.x : threadIdx.x + loads * kPerLoad;
  if (loose < piece.length) add(a[loose], b[loose]);
  int64_t* sums = arguments.batch.sums.pair<int64_t>(blockIdx.y, blockIdx.z);
  AddWarpToSum(sums + kSquaredErrors + piece.plane, sum);
  if (kWithMoments && piece.plane == 0) {
#pragma unroll
    for (int i = 0; i < kMoments; ++i)
      AddWarpToSum(sums + kReference + i, int64_t{moments.sums[i]});
  }
}

}  // namespace

void SquaredErrorsOnCuda(Launcher& launcher, const Arguments& arguments) {
  constexpr void (*kKernel[2][2])(Arguments) = {{Psnr<uint8_t, false>, Psnr<uint8_t, true>},
                                                {Psnr<uint16_t, false>, Psnr<uint16_t, true>}};
  launcher.LaunchCuda(arguments.kernel, kKernel[arguments.depth > 8][arguments.with_moments],
                      {arguments.all_pieces(), arguments.batch.frames, arguments.batch.renditions},
                      kThreads, arguments);
  if (arguments.with_map)
    team::LaunchCuda<ErrorSizes, kThreads>(launcher, kKernels[1], ErrorSizes::GridOf(arguments),
                                           arguments);
}

}  // namespace vmafd::psnr
