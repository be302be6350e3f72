// Sums and positions within a warp.
#pragma once

#include <cstdint>

namespace vmafd {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffu;

__device__ __forceinline__ int Lane() { return threadIdx.x % kWarpSize; }

// The warp's place among all those along the grid's x. The shuffle tells the compiler that the
// value is the same in every lane.
__device__ __forceinline__ int WarpInGrid() {
  return __shfl_sync(kWholeWarp, (blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize, 0);
}

__device__ __forceinline__ void AtomicAdd(int64_t* sum, int64_t term) {
  if (term != 0) atomicAdd(reinterpret_cast<unsigned long long*>(sum), term);
}

// The sum of every lane's term, which wraps. The whole warp calls this.
template <typename T>
__device__ __forceinline__ T WarpSum(T term) {
#if __CUDA_ARCH__ >= 800
  constexpr bool kOneInstruction = sizeof(T) == 4;
#else
  constexpr bool kOneInstruction = false;
#endif
  if constexpr (kOneInstruction) {
    return __reduce_add_sync(kWholeWarp, term);
  } else {
#pragma unroll
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      term += __shfl_xor_sync(kWholeWarp, term, distance);
    }
    return term;
  }
}

// Adds every lane's term to `sum`. The terms' total must fit T.
template <typename T>
__device__ __forceinline__ void AddWarpToSum(int64_t* sum, T term) {
  const T total = WarpSum(term);
  if (Lane() == 0) AtomicAdd(sum, total);
}

}  // namespace vmafd
