// SpEED on the CPU. Each lane holds one whole sum, so any width gives the same bits.

#include <algorithm>

#include "kernels/speed/speed_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/speed/speed_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/planes/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::speed::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// Shrink without a prescale. A task takes a row.
template <typename T>
void ShrinkRow(const Arguments& arguments, Task task) {
  if (arguments.skips(task)) return;
  constexpr int kOutputs = 64;
  const Source<T> source(arguments, arguments.subject(task));
  const planes::Plane plane = arguments.inputs[0][0];
  const planes::Taps& taps = arguments.shrinking_taps;
  float* out = arguments.shrunk(arguments.subject(task)) + task.x * arguments.width();
  HWY_ALIGN float down[kOutputs * kShrink + 2 * planes::Taps::kMaxRadius];
  for (int first = 0; first < arguments.width(); first += kOutputs) {
    const int count = Min(kOutputs, arguments.width() - first);
    const int length = (count - 1) * kShrink + 2 * taps.radius + 1;
    const int left = first * kShrink - taps.radius;
    // As Taps::Apply, with the taps in the outer loop: no addition then waits for the one before.
    std::fill_n(down, DivideUp(length, kLanes) * kLanes, 0.0f);
    for (int k = -taps.radius; k <= taps.radius; ++k) {
      const F32 tap = All(taps.at(k));
      const int y = task.x * kShrink + k;
      for (int i = 0; i < length; i += kLanes) {
        F32 samples = LoadFloats(source.first, plane, left + i, y);
        if (source.temporal) samples = samples - LoadFloats(source.second, plane, left + i, y);
        hn::Store(hn::Load(kF32, down + i) + tap * samples, kF32, down + i);
      }
    }
    std::fill_n(out + first, count, 0.0f);
    for (int k = -taps.radius; k <= taps.radius; ++k) {
      const float tap = taps.at(k);
      for (int i = 0; i < count; ++i) out[first + i] += tap * down[i * kShrink + taps.radius + k];
    }
  }
}

void Covariance(const Arguments& arguments, Task task) {
  if (arguments.skips(task)) return;
  constexpr int kPadded = 32;
  const int pitch = arguments.width();
  const Size patches = arguments.patches();
  const int count = patches.width * patches.height;
  const float* detail = arguments.detail(arguments.subject(task));
  const auto each_element = [&](int patch, auto use) {
    const float* corner = detail + patch / patches.width * pitch + patch % patches.width;
    HWY_UNROLL(25)
    for (int i = 0; i < kOrder; ++i) use(i, corner[i / kSide * pitch + i % kSide]);
  };
  float means[kOrder] = {};
  for (int patch = 0; patch < count; ++patch)
    each_element(patch, [&](int i, float value) { means[i] += value; });
  for (float& mean : means) mean /= static_cast<float>(count);

  // Several patches at a time, so that the sums stay in registers meanwhile.
  constexpr int kPatches = 8;
  HWY_ALIGN double sums[kOrder][kPadded] = {};
  for (int first = 0; first < count; first += kPatches) {
    HWY_ALIGN double centred[kPatches][kPadded] = {};
    for (int k = 0; k < Min(kPatches, count - first); ++k)
      each_element(first + k,
                   [&](int i, float value) { centred[k][i] = double{value} - means[i]; });
    for (int i = 0; i < kOrder; ++i) {
      for (int j = 0; j <= i; j += kLanes / 2) {
        F64 sum = hn::Load(kF64, sums[i] + j);
        HWY_UNROLL(8)
        for (const double* patch : centred)
          sum = sum + hn::Set(kF64, patch[i]) * hn::Load(kF64, patch + j);
        hn::Store(sum, kF64, sums[i] + j);
      }
    }
  }
  Matrix& covariance = arguments.model(arguments.subject(task)).covariance;
  for (int i = 0; i < kOrder; ++i) {
    for (int j = 0; j <= i; ++j)
      covariance[i][j] = covariance[j][i] = static_cast<float>(sums[i][j] / count);
  }
}

// Compiles a team's kernel for this instruction set, so that its loops use the widest vectors.
template <typename Kernel>
HWY_FLATTEN void RunWide(const Arguments& arguments, Task task) {
  typename Kernel::Memory memory;
  Kernel::Run(arguments, task, memory);
}

template <typename T>
void LaunchShrink(Launcher& launcher, const char* name, const Arguments& arguments) {
  if (arguments.resizer.taps > 0)
    return team::LaunchCpu<Shrink<T>>(launcher, name, Shrink<T>::GridOf(arguments), arguments);
  launcher.LaunchCpu<ShrinkRow<T>>(name, arguments.grid(arguments.height()), arguments);
}

void Analyse(Launcher& launcher, const KernelNames& names, const Arguments& arguments) {
  (arguments.inputs[0][0].depth == 8
       ? LaunchShrink<uint8_t>
       : LaunchShrink<uint16_t>)(launcher, names[kShrinking], arguments);
  launcher.LaunchCpu<RunWide<Detail>>(names[kDetail], arguments.grid(arguments.height()),
                                      arguments);
  launcher.LaunchCpu<Covariance>(names[kCovariance], arguments.grid(1), arguments);
  launcher.LaunchCpu<RunWide<Decompose>>(names[kDecomposition], arguments.grid(2), arguments);
  launcher.LaunchCpu<RunWide<Entropy>>(
      names[kEntropy], arguments.grid(DivideUp(arguments.blocks(), Entropy::kBlocks)), arguments);
}

}  // namespace
}  // namespace vmafd::speed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::speed {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const KernelNames& names, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, names, arguments);
}

}  // namespace vmafd::speed
#endif
