// Float VIF on the GPU. A block walks along a band of 8 rows. For the vertical pass a thread takes
// one column, and for the horizontal pass 8 pixels of one row. 16 threads then add the rows' terms.

#include "kernels/float_vif/float_vif_math-inl.h"

namespace vmafd::float_vif {
namespace {

using on_gpu::Moments;

constexpr int kThreads = 128;
constexpr int kRows = 8;
// Keeps the rows of a warp's threads in different banks.
constexpr int kPitch = kThreads + 1;

// Eight neighbouring outputs. `load(k)` lies k - radius places from the first.
template <int kRadius, bool kFollows, typename Load>
__device__ __forceinline__ void Filter(const planes::Taps& taps, int radius, Load load,
                                       Moments (&sums)[kRows]) {
#pragma unroll(kRadius > 0 ? 2 * kRadius + kRows : 1)
  for (int k = 0; k < 2 * radius + kRows; ++k) {
    const Moments values = load(k);
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      if (k < j || k - j > 2 * radius) continue;
#pragma unroll
      for (int i = 0; i < kMoments; ++i) {
        if (!IsFiltered(i, kFollows)) continue;
        const float term = taps.at(k - j - radius) * values.at[i];
        sums[j].at[i] = k == j ? term : sums[j].at[i] + term;
      }
    }
  }
}

// A leader writes the reference's moments of eight pixels from (x, y), and a follower reads them.
template <bool kFollows>
__device__ __forceinline__ void ShareMoments(const Arguments& arguments, int x, int y,
                                             Moments (&sums)[kRows]) {
#pragma unroll
  for (int moment = kX; moment <= kXX; moment += kXX - kX) {
    auto* kept = reinterpret_cast<float4*>(arguments.kept_row(blockIdx.y, moment, y) + x);
#pragma unroll
    for (int j = 0; j < kRows; j += 4) {
      const auto at = [&](int i) -> float& { return sums[j + i].at[moment]; };
      if constexpr (kFollows) {
        const float4 four = kept[j / 4];
        at(0) = four.x, at(1) = four.y, at(2) = four.z, at(3) = four.w;
      } else {
        kept[j / 4] = {at(0), at(1), at(2), at(3)};
      }
    }
  }
}

// With a kRadius of 0 the filters may have any length. Else the next scale's has half this radius.
template <typename T, int kRadius, bool kFollows>
__global__ void __launch_bounds__(kThreads, 4)
    FloatVif(const __grid_constant__ Arguments arguments) {
  __shared__ float down[kMoments][kRows][kPitch];
  __shared__ float next_down[kRows][kThreads];
  __shared__ float terms[2 * kRows][kPitch];
  constexpr int kAdders = kFollows ? kRows : 2 * kRows;
  const int radius = kRadius > 0 ? kRadius : arguments.taps.radius;
  const int next_radius = kRadius > 0 ? kRadius / 2 : arguments.next_taps.radius;
  const int step = (kThreads - 2 * radius) / kRows * kRows;
  const int width = arguments.pictures[0].width;
  const int height = arguments.pictures[0].height;
  const int top = blockIdx.x * kRows;
  const int thread = threadIdx.x;
  const auto x = arguments.pictures[0].view<T>(arguments.batch, blockIdx.y, blockIdx.z);
  const auto y = arguments.pictures[1].view<T>(arguments.batch, blockIdx.y, blockIdx.z);
  float total = 0;
#pragma unroll 1
  for (int left = 0; left < width; left += step) {
    const int column = Reflect(left - radius + thread, width);
    Moments sums[kRows] = {};
    // Both pictures at the band's even rows.
    float next[kRows] = {};
    Filter<kRadius, kFollows>(
        arguments.taps, radius,
        [&](int k) {
          const int row = Reflect(top - radius + k, height);
          const Moments values = on_gpu::Products(x.at(column, row), y.at(column, row));
#pragma unroll
          for (int j = 0; j < kRows; ++j) {
            const int offset = k - radius - j / 2 * 2;
            if (Magnitude(offset) <= next_radius && IsFiltered(j % 2, kFollows))
              next[j] += arguments.next_taps.at(offset) * values.at[j % 2];
          }
          return values;
        },
        sums);
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      if (IsFiltered(j % 2, kFollows)) next_down[j][thread] = next[j];
#pragma unroll
      for (int i = 0; i < kMoments; ++i) {
        if (IsFiltered(i, kFollows)) down[i][j][thread] = sums[j].at[i];
      }
    }
    __syncthreads();

    const int row = thread % kRows;
    const int first = thread - row;
    if (first < step && left + first < width) {
      Filter<kRadius, kFollows>(
          arguments.taps, radius,
          [&](int k) {
            const auto at = [&](int i) { return down[i][row][first + k]; };
            return Moments{at(0), at(1), at(2), at(3), at(4)};
          },
          sums);
      if ((kFollows || arguments.part == planes::Part::kLeader) && top + row < height)
        ShareMoments<kFollows>(arguments, left + first, top + row, sums);
#pragma unroll
      for (int j = 0; j < kRows; ++j) {
        const auto [num, den] = on_gpu::TermsOf(sums[j], arguments.statistic);
        terms[row][first + j] = num;
        if (!kFollows) terms[kRows + row][first + j] = den;
      }
    }
    const int picture = thread / (kThreads / 2);
    const int even = thread % (kThreads / 2) * 2;
    const planes::Plane& halved = arguments.next[picture];
    if (IsFiltered(picture, kFollows) && even < step && (left + even) / 2 < halved.width) {
      const auto out = halved.view<float>(arguments.batch, blockIdx.y, blockIdx.z);
      for (int j = 0; j < kRows && (top + j) / 2 < halved.height; j += 2) {
        float sum = 0;
#pragma unroll
        for (int k = -next_radius; k <= next_radius; ++k)
          sum += arguments.next_taps.at(k) * next_down[j + picture][radius + even + k];
        out.row((top + j) / 2)[(left + even) / 2] = sum;
      }
    }
    __syncthreads();

    if (thread < kAdders) {
      const int count = Min(step, width - left);
#pragma unroll 8
      for (int i = 0; i < count; ++i) total += terms[thread][i];
    }
  }
  if (const int row = top + thread % kRows; thread < kAdders && row < height) {
    (thread < kRows ? arguments.numerator(blockIdx.y, blockIdx.z, row)
                    : arguments.denominator(blockIdx.y, row)) = total;
  }
}

template <bool kFollows>
auto KernelFor(const Arguments& arguments) {
  constexpr void (*kByScale[kScales])(Arguments) = {nullptr, FloatVif<float, 4, kFollows>,
                                                    FloatVif<float, 2, kFollows>,
                                                    FloatVif<float, 1, kFollows>};
  const int radius = 8 >> arguments.scale;
  const bool usual = arguments.taps.radius == radius && arguments.next_taps.radius == radius / 2;
  if (usual && arguments.scale > 0) return kByScale[arguments.scale];
  const int depth = arguments.pictures[0].depth;
  if (depth == 8) return usual ? FloatVif<uint8_t, 8, kFollows> : FloatVif<uint8_t, 0, kFollows>;
  if (depth == planes::kFloat)
    return usual ? FloatVif<float, 8, kFollows> : FloatVif<float, 0, kFollows>;
  return usual ? FloatVif<uint16_t, 8, kFollows> : FloatVif<uint16_t, 0, kFollows>;
}

}  // namespace

void ScaleOnCuda(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCuda(kKernels[arguments.scale],
                      arguments.part == planes::Part::kFollower ? KernelFor<true>(arguments)
                                                                : KernelFor<false>(arguments),
                      {DivideUp(arguments.pictures[0].height, kRows), arguments.batch.frames,
                       arguments.batch.renditions},
                      kThreads, arguments);
}

}  // namespace vmafd::float_vif
