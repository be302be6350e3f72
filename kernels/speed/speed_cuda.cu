// SpEED on the GPU. Its chains make it a matter of latency, which other batches' kernels hide.

#include "kernels/common/warp.cuh"
#include "kernels/speed/speed_kernels.h"

namespace vmafd::speed {
namespace {

constexpr int kEntries = kOrder * (kOrder + 1) / 2;

// A thread takes one entry of the lower triangle. Blocks of one warp spread over the
// multiprocessors.
__global__ void __launch_bounds__(kWarpSize)
    Covariance(const __grid_constant__ Arguments arguments) {
  const Task task = {0, static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z)};
  int j = blockIdx.x * kWarpSize + threadIdx.x;
  if (j >= kEntries || arguments.skips(task)) return;
  int i = 0;
  while (j > i) j -= ++i;
  const int pitch = arguments.width();
  const Size patches = arguments.patches();
  const float* detail = arguments.detail(arguments.subject(task));
  const auto each_patch = [&](auto add) {
    const float* a = detail + i / kSide * pitch + i % kSide;
    const float* b = detail + j / kSide * pitch + j % kSide;
    for (int y = 0; y < patches.height; ++y, a += pitch, b += pitch) {
      // A row has one patch more than a multiple of kSide.
      add(__ldg(a), __ldg(b));
#pragma unroll 3
      for (int x = 1; x < patches.width; x += kSide) {
#pragma unroll
        for (int k = 0; k < kSide; ++k) add(__ldg(a + x + k), __ldg(b + x + k));
      }
    }
  };
  const int count = patches.width * patches.height;
  float sums[2] = {};
  each_patch([&](float a, float b) { sums[0] += a, sums[1] += b; });
  const double means[2] = {sums[0] / count, sums[1] / count};
  double sum = 0;
  each_patch([&](float a, float b) { sum += (a - means[0]) * (b - means[1]); });
  Matrix& covariance = arguments.model(arguments.subject(task)).covariance;
  covariance[i][j] = covariance[j][i] = static_cast<float>(sum / count);
}

template <typename T>
void LaunchShrink(Launcher& launcher, const char* name, const Arguments& arguments) {
  team::LaunchCuda<Shrink<T>, 160>(launcher, name, Shrink<T>::GridOf(arguments), arguments);
}

}  // namespace

void AnalyseOnCuda(Launcher& launcher, const KernelNames& names, const Arguments& arguments) {
  (arguments.inputs[0][0].depth == 8
       ? LaunchShrink<uint8_t>
       : LaunchShrink<uint16_t>)(launcher, names[kShrinking], arguments);
  team::LaunchCuda<Detail, 64>(launcher, names[kDetail], arguments.grid(arguments.height()),
                               arguments);
  launcher.LaunchCuda(names[kCovariance], Covariance, arguments.grid(DivideUp(kEntries, kWarpSize)),
                      kWarpSize, arguments);
  team::LaunchCuda<Decompose, 256>(launcher, names[kDecomposition], arguments.grid(2), arguments);
  team::LaunchCuda<Entropy, Entropy::kBlocks>(
      launcher, names[kEntropy], arguments.grid(DivideUp(arguments.blocks(), Entropy::kBlocks)),
      arguments);
}

}  // namespace vmafd::speed
