// The sums of powers on the CPU. A float holds every square of up to 12 bits, so those depths take
// integers, which are faster.

#include <algorithm>

#include "kernels/float_moment/float_moment_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_moment/float_moment_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/float_moment/float_moment-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::float_moment::HWY_NAMESPACE {
namespace {

// A task takes this many samples. Luma has no gaps between its rows.
constexpr int kPiece = 1 << 16;

template <typename T>
void AddWholePowers(const Arguments& arguments, Task task) {
  constexpr int kSpan = 2 * kLanes;
  // A span adds less than 2^25 to a lane.
  constexpr int kRun = 128 * kSpan;
  const planes::Plane& plane = arguments.pictures[0];
  const T* reference = plane.view<T>(arguments.batch, task.y, task.z).data;
  const T* distorted = arguments.pictures[1].view<T>(arguments.batch, task.y, task.z).data;
  const int end = Min((task.x + 1) * kPiece, plane.width * plane.height);
  U64 sums[kSums];
  for (U64& sum : sums) sum = hn::Zero(kU64);
  for (int first = task.x * kPiece; first < end; first += kRun) {
    I32 runs[kSums];
    for (I32& run : runs) run = hn::Zero(kI32);
    const auto add = [&](const T* a, const T* b) HWY_ATTR {
      const I16 x = LoadWidened(kI16, a);
      const I16 y = LoadWidened(kI16, b);
      const I16 one = hn::Set(kI16, 1);
      const I16 error = hn::Sub(x, y);
      const I16 factors[kSums][2] = {{x, one}, {y, one}, {x, x}, {y, y}, {error, error}};
      VMAFD_UNROLL
      for (int i = 0; i < kSums; ++i)
        runs[i] = AddPairProducts(runs[i], factors[i][0], factors[i][1]);
    };
    const int last = Min(first + kRun, end);
    int at = first;
    for (; at + kSpan <= last; at += kSpan) add(reference + at, distorted + at);
    if (at < last) {
      T rest[2][kSpan] = {};
      std::copy(reference + at, reference + last, rest[0]);
      std::copy(distorted + at, distorted + last, rest[1]);
      add(rest[0], rest[1]);
    }
    VMAFD_UNROLL
    for (int i = 0; i < kSums; ++i) sums[i] = AddWidened(sums[i], runs[i]);
  }
  for (int i = 0; i < kSums; ++i)
    AddToSum(arguments.batch.sums.pair<int64_t>(task.y, task.z)[i], Total(sums[i]));
}

void AddAnyPowers(Launcher& launcher, const Arguments& arguments) {
  const planes::Plane& plane = arguments.pictures[0];
  if (plane.depth > 12) return AddPowers(launcher, arguments);
  const Grid grid = {DivideUp(plane.width * plane.height, kPiece), arguments.batch.frames,
                     arguments.batch.renditions};
  if (plane.depth == 8)
    return launcher.LaunchCpu<AddWholePowers<uint8_t>>(arguments.kernel, grid, arguments);
  launcher.LaunchCpu<AddWholePowers<uint16_t>>(arguments.kernel, grid, arguments);
}

}  // namespace
}  // namespace vmafd::float_moment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::float_moment {

HWY_EXPORT(AddAnyPowers);

void AddPowersOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddAnyPowers)(launcher, arguments);
}

}  // namespace vmafd::float_moment
#endif
