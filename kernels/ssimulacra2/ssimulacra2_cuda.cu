// SSIMULACRA2 on the GPU. One launch of each kernel covers every scale and channel.

#include "kernels/ssimulacra2/blur-inl.h"
#include "kernels/ssimulacra2/colour-inl.h"

namespace vmafd::ssimulacra2 {
namespace {

// A warp blurs 32 rows of one quantity. It walks along them in square tiles, which it turns in
// shared memory, so that loads and stores are coalesced. The next tile loads during this one's
// work.
__global__ void __launch_bounds__(kWarpSize)
    Ssimulacra2Rows(const __grid_constant__ Arguments arguments) {
  __shared__ float tile[kWarpSize][kWarpSize + 1];
  const Job& job = arguments.jobs[blockIdx.y];
  const Scale shape = arguments.scales[job.scale];
  const int blur = blockIdx.x % kBlurs;
  const int top = blockIdx.x / kBlurs * kWarpSize;
  if (blur >= job.blurs || top >= shape.height ||
      (!arguments.leads() && (blur == kX || blur == kXX)))
    return;
  const int rows = Min(kWarpSize, shape.height - top);
  const size_t start = static_cast<size_t>(top) * shape.pitch + Lane();
  const float* first =
      arguments.plane(blockIdx.z, job.scale, blur == kY || blur == kYY, job.channel) + start +
      kLead;
  const float* second = arguments.plane(blockIdx.z, job.scale, 1, job.channel) + start + kLead;
  float* out = arguments.blurred(blockIdx.z, job) +
               static_cast<size_t>(blur) * shape.pitch * shape.height + start;
  float loaded[2][kWarpSize];
  const auto load = [&](int left) {
    const bool inside = static_cast<unsigned>(left + kLead + Lane()) < shape.width;
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i) {
      loaded[0][i] = inside && i < rows ? __ldg(first + (i * shape.pitch + left)) : 0;
      loaded[1][i] =
          inside && i < rows && blur == kXY ? __ldg(second + (i * shape.pitch + left)) : 0;
    }
  };
  on_gpu::Oscillators oscillators = {};
  float in[kSpan + kWarpSize] = {};
  load(-kWarpSize);
#pragma unroll 1
  for (int left = -kWarpSize; left < shape.width; left += kWarpSize) {
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i)
      tile[i][Lane()] =
          loaded[0][i] * (blur == kXY ? loaded[1][i] : (blur >= kXX ? loaded[0][i] : 1));
    __syncwarp();
    load(left + kWarpSize);
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i) in[kSpan + i] = tile[Lane()][i];
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i) tile[Lane()][i] = oscillators.Step(in[i] + in[kSpan + i]);
#pragma unroll
    for (int i = 0; i < kSpan; ++i) in[i] = in[kWarpSize + i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i) {
      if (left >= 0 && i < rows) out[i * shape.pitch + left] = tile[i][Lane()];
    }
    __syncwarp();
  }
}

// Several rows load at a time, a step ahead of their use.
template <int kCount, bool kWithMap>
__device__ __forceinline__ void Descend(const Arguments& arguments, const Job& job, int x) {
  constexpr int kAtOnce = kSpan / 2;
  const Scale shape = arguments.scales[job.scale];
  const float* blurred = arguments.blurred(blockIdx.z, job) + x;
  const float* pictures = arguments.plane(blockIdx.z, job.scale, 0, job.channel) + x;
  const size_t area = static_cast<size_t>(shape.pitch) * shape.height;
  // The blurred rows, then the two pictures. The first kSpan rows are the earlier ones.
  float rows[kSpan + 2 * kAtOnce][kCount + 2] = {};
  const auto load = [&](int top) {
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      float* row = rows[kSpan + kAtOnce + i];
#pragma unroll
      for (int blur = 0; blur < kCount; ++blur)
        row[blur] =
            top + i < shape.height ? __ldg(blurred + blur * area + (top + i) * shape.pitch) : 0;
#pragma unroll
      for (int picture = 0; picture < 2; ++picture)
        row[kCount + picture] = __ldg(pictures + picture * kChannels * area +
                                      Clamp(top + i - kLead, 0, shape.height - 1) * shape.pitch);
    }
  };
  on_gpu::Column<kCount> column = {};
  load(0);
#pragma unroll 1
  for (int top = 0; top < shape.height + kLead; top += kAtOnce) {
#pragma unroll
    for (int i = 0; i < (kSpan + kAtOnce) * (kCount + 2); ++i)
      rows[i / (kCount + 2)][i % (kCount + 2)] = rows[kAtOnce + i / (kCount + 2)][i % (kCount + 2)];
    load(top + kAtOnce);
    const auto step = [&](bool all_inside) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        float in[kCount];
#pragma unroll
        for (int blur = 0; blur < kCount; ++blur) in[blur] = rows[i][blur] + rows[kSpan + i][blur];
        column.Step(
            in, all_inside || (top + i >= kLead && top + i < shape.height + kLead),
            rows[kSpan + i][kCount], rows[kSpan + i][kCount + 1], [&](int plane, float error) {
              if (kWithMap)
                arguments.errors(blockIdx.z,
                                 job)[plane * area + (top + i - kLead) * shape.pitch + x] = error;
            });
      }
    };
    top >= kLead&& top + kAtOnce <= shape.height + kLead ? step(true) : step(false);
  }
  column.Finish(arguments, blockIdx.z, job, x);
}

// A thread takes a column.
template <bool kWithMap>
__global__ void __launch_bounds__(kWarpSize)
    Ssimulacra2Columns(const __grid_constant__ Arguments arguments) {
  const Job& job = arguments.jobs[blockIdx.y];
  const int x = blockIdx.x * kWarpSize + threadIdx.x;
  if (x >= arguments.scales[job.scale].width) return;
  job.blurs == kBlurs ? Descend<kBlurs, kWithMap>(arguments, job, x)
                      : Descend<kXX, kWithMap>(arguments, job, x);
}

template <typename T>
void LaunchColour(Launcher& launcher, const Arguments& arguments) {
  team::LaunchCuda<on_gpu::Colour<T>, 128>(launcher, kKernels[kColour],
                                           on_gpu::Colour<T>::GridOf(arguments), arguments);
}

}  // namespace

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  const Scale& full = arguments.scales[0];
  const int frames = arguments.batch.frames;
  (arguments.pictures[0].planes[0].depth == 8 ? LaunchColour<uint8_t>
                                              : LaunchColour<uint16_t>)(launcher, arguments);
  launcher.LaunchCuda(kKernels[kRows], Ssimulacra2Rows,
                      {DivideUp(full.height, kWarpSize) * kBlurs, arguments.job_count, frames},
                      kWarpSize, arguments);
  launcher.LaunchCuda(
      kKernels[kColumns], arguments.with_map ? Ssimulacra2Columns<true> : Ssimulacra2Columns<false>,
      {DivideUp(full.width, kWarpSize), arguments.job_count, frames}, kWarpSize, arguments);
  team::LaunchCuda<Totals, kWarpSize>(launcher, kKernels[kTotals], {arguments.job_count, 1, frames},
                                      arguments);
}

}  // namespace vmafd::ssimulacra2
