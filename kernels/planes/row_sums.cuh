// Sums along a row, from left to right in a float as libvmaf's are.
#pragma once

#include <array>

#include "kernels/common/warp.cuh"

namespace vmafd::planes {

inline constexpr int kRowThreads = 4 * kWarpSize;

// A warp takes a row. Its lanes work out `terms(x)` together, and lane i then adds sum i.
template <int kSums, typename Terms>
__device__ __forceinline__ float AddAlongRow(int width, Terms terms) {
  constexpr int kPiece = 8 * kWarpSize;
  __shared__ float4 pieces[kRowThreads / kWarpSize][kSums][kPiece / 4 + 1];
  auto& piece = pieces[threadIdx.x / kWarpSize];
  float total = 0;
  for (int left = 0; left < width; left += kPiece) {
#pragma unroll(kSums == 1 ? 8 : 1)
    for (int i = Lane(); i < kPiece; i += kWarpSize) {
      const std::array<float, kSums> values =
          left + i < width ? terms(left + i) : std::array<float, kSums>{};
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) reinterpret_cast<float*>(piece[sum])[i] = values[sum];
    }
    __syncwarp();
#pragma unroll 16
    for (int i = 0; i < kPiece / 4; ++i) {
      const float4 four = piece[Lane() % kSums][i];
      total = total + four.x + four.y + four.z + four.w;
    }
    __syncwarp();
  }
  return total;
}

}  // namespace vmafd::planes
