// The range check and the conversion on the GPU.

#include "kernels/ingest/ingest_kernels.h"

namespace vmafd::ingest {
namespace {

constexpr int kThreads = 128;
constexpr int kSamplesPerLoad = sizeof(uint4) / sizeof(uint16_t);
constexpr int kLoadsPerThread = 4;
// The pass across gives a thread this many rows of one column, which share their weights.
constexpr int kRowsPerThread = 8;
// The pass down gives it this many columns, in so many rows that finding the planes counts little.
constexpr int kColumnsPerThread = 8;
constexpr int kRowsDown = 4;

__global__ void __launch_bounds__(kThreads)
    CheckRange(const __grid_constant__ CheckArguments arguments) {
  const uint16_t* samples = arguments.batch.reference<uint16_t>(blockIdx.y);
  const uint32_t beyond = (0xffffu << arguments.depth & 0xffffu) * 0x10001u;
#pragma unroll
  for (int i = 0; i < kLoadsPerThread; ++i) {
    const int start =
        ((blockIdx.x * kLoadsPerThread + i) * kThreads + threadIdx.x) * kSamplesPerLoad;
    const int end = Min(start + kSamplesPerLoad, arguments.samples());
    if (end - start == kSamplesPerLoad) {
      const uint4 words = __ldg(reinterpret_cast<const uint4*>(samples + start));
      if (((words.x | words.y | words.z | words.w) & beyond) == 0) continue;
    }
#pragma unroll 1
    for (int at = start; at < end; ++at) {
      if (samples[at] >> arguments.depth == 0) continue;
      Excess* excess = arguments.batch.sums.reference<Excess>(blockIdx.y);
      atomicMax(&excess->greatest[arguments.PlaneOf(at)], samples[at]);
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(kThreads)
    ConvertAcross(const __grid_constant__ ConvertArguments arguments) {
  const int column = blockIdx.x * kThreads + threadIdx.x;
  if (column >= arguments.pitch) return;
  const int frame = blockIdx.z / arguments.planes;
  const int plane = blockIdx.z % arguments.planes;
  const int top = blockIdx.y * kRowsPerThread;
  const int rows = Min(kRowsPerThread, arguments.from.height - top);
  const int step = arguments.from_sample_step;
  const int row_step = arguments.from.width * step;
  const T* source = arguments.source<T>(frame, plane, top) +
                    arguments.across.first(arguments.batch)[column] * step;
  int32_t sums[kRowsPerThread] = {};
  // With a step that the compiler knows, the taps of a row share one address.
  const auto add = [&]<int kTaps>(int first_tap, int tap_step) {
    int32_t weights[kTaps];
#pragma unroll
    for (int k = 0; k < kTaps; ++k)
      weights[k] = __ldg(arguments.across.weights(arguments.batch, first_tap + k, column));
#pragma unroll
    for (int row = 0; row < kRowsPerThread; ++row) {
      const T* samples = source + (Min(row, rows - 1) * row_step + first_tap * tap_step);
#pragma unroll
      for (int k = 0; k < kTaps; ++k) {
        const int32_t sample = __ldg(samples + k * tap_step);
        sums[row] += weights[k] * (sizeof(T) == 1 ? sample : sample >> arguments.padding_bits);
      }
    }
  };
  int tap = 0;
#pragma unroll 1
  for (; step == 1 && tap + 4 <= arguments.across.taps; tap += 4)
    add.template operator()<4>(tap, 1);
#pragma unroll 1
  for (; tap < arguments.across.taps; ++tap) add.template operator()<1>(tap, step);
  uint16_t* out = arguments.between(frame, plane, top) + column;
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    if (row < rows) out[row * arguments.pitch] = Finish(sums[row], arguments.across_shift(), 16);
  }
}

// `source` is the first row that the output's taps read.
template <typename T>
__device__ __forceinline__ void FilterDown(const ConvertArguments& arguments,
                                           const uint16_t* source, int column, int row, T* out) {
  int32_t sums[kColumnsPerThread] = {};
#pragma unroll 4
  for (int tap = 0; tap < arguments.down.taps; ++tap, source += arguments.pitch) {
    const int32_t weight = __ldg(arguments.down.weights(arguments.batch, tap, row));
    const uint4 loaded = __ldg(reinterpret_cast<const uint4*>(source));
    const uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i) {
      sums[i] += weight * static_cast<int32_t>(words[i / 2] >> (i % 2 * 16) & 0xffff);
    }
  }
  struct alignas(kColumnsPerThread * sizeof(T)) Samples {
    T at[kColumnsPerThread];
  } samples;
#pragma unroll
  for (int i = 0; i < kColumnsPerThread; ++i) {
    samples.at[i] = Finish(sums[i], arguments.down_shift(), arguments.to_depth);
  }
  if (column + kColumnsPerThread <= arguments.to.width &&
      reinterpret_cast<uintptr_t>(out) % sizeof(Samples) == 0) {
    *reinterpret_cast<Samples*>(out) = samples;
    return;
  }
#pragma unroll
  for (int i = 0; i < kColumnsPerThread; ++i) {
    if (column + i < arguments.to.width) out[i] = samples.at[i];
  }
}

template <typename T>
__global__ void __launch_bounds__(kThreads)
    ConvertDown(const __grid_constant__ ConvertArguments arguments) {
  const int column = (blockIdx.x * kThreads + threadIdx.x) * kColumnsPerThread;
  if (column >= arguments.to.width) return;
  const int frame = blockIdx.z / arguments.planes;
  const int plane = blockIdx.z % arguments.planes;
  const uint16_t* source = arguments.between(frame, plane, 0) + column;
  T* target = arguments.target<T>(frame, plane, 0) + column;
  const int top = blockIdx.y * kRowsDown;
#pragma unroll 1
  for (int row = top; row < Min(top + kRowsDown, arguments.to.height); ++row) {
    FilterDown(arguments,
               source + __ldg(arguments.down.first(arguments.batch) + row) * arguments.pitch,
               column, row, target + row * arguments.to.width);
  }
}

}  // namespace

void CheckOnCuda(Launcher& launcher, const CheckArguments& arguments) {
  const int blocks = DivideUp(arguments.samples(), kThreads * kLoadsPerThread * kSamplesPerLoad);
  launcher.LaunchCuda(kKernels[0], CheckRange, {blocks, arguments.batch.frames}, kThreads,
                      arguments);
}

void ConvertOnCuda(Launcher& launcher, const ConvertArguments& arguments) {
  const int planes = arguments.batch.frames * arguments.planes;
  launcher.LaunchCuda(kKernels[1],
                      arguments.from_depth == 8 ? ConvertAcross<uint8_t> : ConvertAcross<uint16_t>,
                      {DivideUp(arguments.pitch, kThreads),
                       DivideUp(arguments.from.height, kRowsPerThread), planes},
                      kThreads, arguments);
  launcher.LaunchCuda(kKernels[2],
                      arguments.to_depth == 8 ? ConvertDown<uint8_t> : ConvertDown<uint16_t>,
                      {DivideUp(arguments.to.width, kThreads * kColumnsPerThread),
                       DivideUp(arguments.to.height, kRowsDown), planes},
                      kThreads, arguments);
}

void ScaleDepthOnCuda(Launcher& launcher, const ScaleDepthArguments& arguments) {
  const auto launch = arguments.from_depth == 8 ? team::LaunchCuda<DepthScaler<uint8_t>, kThreads>
                                                : team::LaunchCuda<DepthScaler<uint16_t>, kThreads>;
  launch(launcher, kKernels[3], DepthScaler<uint8_t>::GridOf(arguments), arguments);
}

}  // namespace vmafd::ingest
