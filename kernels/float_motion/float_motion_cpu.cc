// Float motion on the CPU.

#include <cmath>

#include "kernels/float_motion/float_motion_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_motion/float_motion_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/planes/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::float_motion::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

constexpr int kBandHeight = 64;
constexpr int kStripWidth = 1024;

template <typename T>
void BlurBand(const BlurArguments& arguments, Task task) {
  if (!arguments.batch.has_history(task.y, 1)) return;
  const planes::Plane plane = arguments.from[task.z];
  const auto from = plane.view<T>(arguments.batch, task.y, 0);
  const auto to = arguments.to[task.z].view<float>(arguments.batch, task.y, 0);
  const F32 taps[] = {All(arguments.taps.at(0)), All(arguments.taps.at(1)),
                      All(arguments.taps.at(2))};
  const auto filter = [&](auto at) HWY_ATTR {
    return taps[2] * at(0) + taps[1] * at(1) + taps[0] * at(2) + taps[1] * at(3) + taps[2] * at(4);
  };
  const int top = task.x * kBandHeight;
  HWY_ALIGN float ring[2 * kRadius + 1][kStripWidth + 16];
  HWY_ALIGN float down[kStripWidth + 16];
  for (int left = 0; left < plane.width; left += kStripWidth) {
    const int width = Min(kStripWidth, plane.width - left);
    const int padded = DivideUp(width, kLanes) * kLanes + 2 * kRadius;
    for (int row = 0; row < Min(kBandHeight, plane.height - top) + 2 * kRadius; ++row) {
      float* window[2 * kRadius + 1];
      for (int k = 0; k <= 2 * kRadius; ++k) window[k] = ring[(row + 1 + k) % (2 * kRadius + 1)];
      for (int x = 0; x < padded; x += kLanes)
        hn::Store(LoadFloats(from, plane, left - kRadius + x, top - kRadius + row), kF32,
                  window[2 * kRadius] + x);
      if (row < 2 * kRadius) continue;
      for (int x = 0; x < padded; x += kLanes)
        hn::Store(filter([&](int k) HWY_ATTR { return hn::Load(kF32, window[k] + x); }), kF32,
                  down + x);
      float* out = to.row(top + row - 2 * kRadius) + left;
      for (int x = 0; x < width; x += kLanes)
        hn::Store(filter([&](int k) HWY_ATTR { return hn::LoadU(kF32, down + x + k); }), kF32,
                  out + x);
    }
  }
}

void Blur(Launcher& launcher, const BlurArguments& arguments) {
  const Grid grid = {DivideUp(arguments.from[0].height, kBandHeight), arguments.batch.frames, 2};
  arguments.from[0].WithType([&](auto type) {
    launcher.LaunchCpu<BlurBand<decltype(type)>>(kKernels[0], grid, arguments);
  });
}

}  // namespace
}  // namespace vmafd::float_motion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::float_motion {
namespace {

// Their chains of additions overlap.
constexpr int kRowsAtOnce = 4;

void AddRows(const RowArguments& arguments, Task task) {
  if (!arguments.batch.has_history(task.y, 1)) return;
  const planes::Plane& plane = arguments.blurred[0];
  const auto y = [&](int i) { return Min(task.x * kRowsAtOnce + i, plane.height - 1); };
  const float* rows[kRowsAtOnce][2];
  for (int i = 0; i < 2 * kRowsAtOnce; ++i)
    rows[i / 2][i % 2] = arguments.row(task.y, i % 2, y(i / 2));
  float totals[kRowsAtOnce] = {};
  for (int x = 0; x < plane.width; ++x) {
    HWY_UNROLL(4)
    for (int i = 0; i < kRowsAtOnce; ++i) totals[i] += std::abs(rows[i][0][x] - rows[i][1][x]);
  }
  for (int i = 0; i < kRowsAtOnce; ++i) arguments.total(task.y, y(i)) = totals[i];
}

}  // namespace

HWY_EXPORT(Blur);

void BlurOnCpu(Launcher& launcher, const BlurArguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Blur)(launcher, arguments);
}

void AddDifferencesOnCpu(Launcher& launcher, const RowArguments& arguments) {
  launcher.LaunchCpu<AddRows>(
      kKernels[1], {DivideUp(arguments.blurred[0].height, kRowsAtOnce), arguments.batch.frames},
      arguments);
}

}  // namespace vmafd::float_motion
#endif
