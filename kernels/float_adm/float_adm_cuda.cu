// Float ADM on the GPU. A block takes a tile, with a column in each lane.

#include "kernels/common/warp.cuh"
#include "kernels/float_adm/float_adm_math-inl.h"

namespace vmafd::float_adm {
namespace {

using on_gpu::Coefficients;
using planes::Part;

// One for each sum.
constexpr int kWarps = kSums;
constexpr int kThreads = kWarps * kWarpSize;
static_assert(kTile == kWarpSize);
// A multiprocessor of Turing holds 1,024 threads.
#if __CUDA_ARCH__ >= 800
constexpr int kResidentBlocks = 4;
#else
constexpr int kResidentBlocks = 3;
#endif

template <typename T>
__device__ __forceinline__ Coefficients Transform(const planes::View<T>& view,
                                                  const int (&columns)[4], const int (&rows)[4]) {
  float low[4];
  float high[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float in[4] = {view.at(columns[i], rows[0]), view.at(columns[i], rows[1]),
                         view.at(columns[i], rows[2]), view.at(columns[i], rows[3])};
    low[i] = on_gpu::Wavelet(false, in);
    high[i] = on_gpu::Wavelet(true, in);
  }
  return on_gpu::Across(low, high);
}

template <typename T, Part kPart>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    FloatAdm(const __grid_constant__ Arguments arguments) {
  __shared__ float weighted[kSums][kTile][kTile];
  __shared__ float maskers[2][kTile][kTile];
  __shared__ double totals[kSums][kTile + 1];
  const adm::Axis& x = arguments.x;
  const adm::Axis& y = arguments.y;
  const int warp = threadIdx.x / kWarpSize;
  const int left = arguments.left(blockIdx.x);
  const int top = arguments.top(blockIdx.x);
  const int column = left + Lane();
  const bool inner_column = Lane() >= 1 && Lane() <= kInner;
  int columns[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) columns[k] = x.Input(2 * adm::Mirror(column, x.size) - 1 + k);
#pragma unroll 1
  for (int j = warp; j < kTile && top + j <= y.needed.end; j += kWarps) {
    int rows[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) rows[k] = y.Input(2 * adm::Mirror(top + j, y.size) - 1 + k);
    const bool hands_on = arguments.scale + 1 < kScales && inner_column && column < x.needed.end &&
                          j >= 1 && j <= kInner && top + j < y.needed.end;
    Coefficients pictures[2];
    TileDetail& kept = arguments.kept_detail(blockIdx.y, blockIdx.x);
#pragma unroll
    for (int picture = 0; picture < 2; ++picture) {
      if (picture == 0 && kPart == Part::kFollower) {
#pragma unroll
        for (int band = 0; band < kBands; ++band) pictures[0].detail[band] = kept[band][j][Lane()];
        continue;
      }
      pictures[picture] =
          Transform(arguments.pictures[picture].view<T>(arguments.batch, blockIdx.y, blockIdx.z),
                    columns, rows);
      if (hands_on)
        arguments.next[picture]
            .view<float>(arguments.batch, blockIdx.y, blockIdx.z)
            .row(top + j)[column] = pictures[picture].approximation;
    }
    if constexpr (kPart == Part::kLeader) {
#pragma unroll
      for (int band = 0; band < kBands; ++band) kept[band][j][Lane()] = pictures[0].detail[band];
    }
    const on_gpu::Weighted here = on_gpu::Decouple(pictures[0].detail, pictures[1].detail,
                                                   arguments.variant, arguments.scale);
#pragma unroll
    for (int sum = 0; sum < kSums; ++sum) weighted[sum][j][Lane()] = here.at[sum];
#pragma unroll
    for (int role = 0; role < 2; ++role) maskers[role][j][Lane()] = here.Masker(role);
  }
  __syncthreads();

  double total = 0;
  if (inner_column && x.scored.contains(column)) {
    const int role = warp / kBands;
#pragma unroll 2
    for (int j = Max(y.scored.begin - top, 1); j < Min(y.scored.end - top, kInner + 1); ++j) {
      const float threshold =
          role == 2 ? 0
                    : on_gpu::Threshold(
                          [&](int dx, int dy) { return maskers[role][j + dy][Lane() + dx]; },
                          arguments.variant);
      total += on_gpu::Term(weighted[warp][j][Lane()], threshold, arguments.variant.exponent);
    }
  }
  totals[warp][Lane()] = total;
  __syncthreads();
  if (threadIdx.x >= kSums) return;
  total = 0;
#pragma unroll
  for (int i = 1; i <= kInner; ++i) total += totals[threadIdx.x][i];
  arguments.sums(blockIdx.y, blockIdx.z, blockIdx.x)[threadIdx.x] = total;
}

template <typename T>
auto KernelFor(Part part) {
  if (part == Part::kAlone) return FloatAdm<T, Part::kAlone>;
  return part == Part::kLeader ? FloatAdm<T, Part::kLeader> : FloatAdm<T, Part::kFollower>;
}

}  // namespace

void ScaleOnCuda(Launcher& launcher, const Arguments& arguments) {
  const int depth = arguments.pictures[0].depth;
  const auto kernel =
      (depth == 8
           ? KernelFor<uint8_t>
           : (depth == planes::kFloat ? KernelFor<float> : KernelFor<uint16_t>))(arguments.part);
  launcher.LaunchCuda(kKernels[arguments.scale], kernel,
                      {arguments.tiles(), arguments.batch.frames, arguments.batch.renditions},
                      kThreads, arguments);
}

}  // namespace vmafd::float_adm
