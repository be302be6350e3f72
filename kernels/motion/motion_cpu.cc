// Motion on the CPU. A task takes a band of rows.

#include "kernels/motion/motion_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/motion_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::motion::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

constexpr int kStripWidth = 1024;
constexpr int kBandHeight = 64;

// RoundShift of the filter's sum over `at(-2)` to `at(2)`. The sum takes 33 bits, but half of it
// fits a lane, and only the outer tap is odd.
template <typename At>
HWY_INLINE I32 Blur(At at, int shift) {
  static_assert(Tap(0) % 2 == 0 && Tap(1) % 2 == 0 && Tap(2) % 2 == 1);
  const I32 outer = hn::Add(at(-2), at(2));
  I32 sum = hn::Add(hn::ShiftRight<1>(outer), hn::Set(kI32, 1 << (shift - 2)));
  sum = hn::MulAdd(outer, hn::Set(kI32, Tap(2) / 2), sum);
  sum = hn::MulAdd(hn::Add(at(-1), at(1)), hn::Set(kI32, Tap(1) / 2), sum);
  sum = hn::MulAdd(at(0), hn::Set(kI32, Tap(0) / 2), sum);
  return hn::ShiftRightSame(sum, shift - 1);
}

template <typename T>
void SumBand(const Arguments& arguments, Task task) {
  const int frame = task.z;
  if (!arguments.batch.has_history(frame, arguments.distance)) return;
  const T* earlier = arguments.batch.reference<T>(frame, arguments.distance);
  const T* later = arguments.batch.reference<T>(frame);
  const int full_width = arguments.width;
  const int depth = arguments.depth;
  const int left = task.x * kStripWidth;
  const int width = Min(kStripWidth, full_width - left);
  const int top = task.y * kBandHeight;
  const int height = Min(kBandHeight, arguments.height - top);
  // With the two columns on each side.
  const int padded = DivideUp(width, kLanes) * kLanes + 4;

  HWY_ALIGN int32_t differences[5][kStripWidth + 16];
  HWY_ALIGN int32_t blurred[kStripWidth + 16];
  U64 total = hn::Zero(kU64);
  for (int row = 0; row < height + 4; ++row) {
    const size_t start = static_cast<size_t>(Reflect(top + row - 2, arguments.height)) * full_width;
    for (int x = 0; x < padded; x += kLanes) {
      hn::Store(hn::Sub(LoadReflected(kI32, earlier + start, left + x - 2, full_width),
                        LoadReflected(kI32, later + start, left + x - 2, full_width)),
                kI32, &differences[row % 5][x]);
    }
    if (row < 4) continue;
    const int32_t* window[5];
    for (int k = 0; k < 5; ++k) window[k] = differences[(row + 1 + k) % 5];
    for (int x = 0; x < padded; x += kLanes) {
      const auto at = [&](int k) HWY_ATTR { return hn::Load(kI32, window[k + 2] + x); };
      hn::Store(Blur(at, depth), kI32, &blurred[x]);
    }
    I32 sum = hn::Zero(kI32);
    for (int x = 0; x < width; x += kLanes) {
      const auto at = [&](int k) HWY_ATTR { return hn::LoadU(kI32, &blurred[x + k + 2]); };
      I32 magnitude = hn::Abs(Blur(at, 16));
      if (x + kLanes > width)
        magnitude = hn::IfThenElseZero(hn::FirstN(kI32, width - x), magnitude);
      sum = hn::Add(sum, magnitude);
    }
    total = AddWidened(total, sum);
  }
  AddToSum(arguments.sum(frame), Total(total));
}

void SumAnyBand(const Arguments& arguments, Task task) {
  (arguments.depth == 8 ? SumBand<uint8_t> : SumBand<uint16_t>)(arguments, task);
}

void Difference(Launcher& launcher, const char* name, const Arguments& arguments) {
  launcher.LaunchCpu<SumAnyBand>(name,
                                 {DivideUp(arguments.width, kStripWidth),
                                  DivideUp(arguments.height, kBandHeight), arguments.batch.frames},
                                 arguments);
}

}  // namespace
}  // namespace vmafd::motion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::motion {

HWY_EXPORT(Difference);

void DifferenceOnCpu(Launcher& launcher, const char* name, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Difference)(launcher, name, arguments);
}

}  // namespace vmafd::motion
#endif
