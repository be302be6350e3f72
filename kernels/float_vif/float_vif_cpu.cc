// Float VIF on the CPU. A task takes a band of rows through strips from left to right.

#include "kernels/float_vif/float_vif_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_vif/float_vif_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/float_vif/float_vif_math-inl.h"
#include "kernels/planes/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::float_vif::HWY_NAMESPACE {
namespace {

constexpr int kBandHeight = 64;
constexpr int kStripWidth = 192;
constexpr int kHalo = planes::Taps::kMaxRadius;
using Line = float[kStripWidth + 2 * kHalo + 16];

template <bool kFollows, typename Load>
HWY_INLINE Moments Filter(const planes::Taps& taps, Load load) {
  Moments sums = {All(0), All(0), All(0), All(0), All(0)};
  for (int k = -taps.radius; k <= taps.radius; ++k) {
    const Moments values = load(k);
    HWY_UNROLL(5)
    for (int i = 0; i < kMoments; ++i) {
      if (IsFiltered(i, kFollows)) sums.at[i] = sums.at[i] + All(taps.at(k)) * values.at[i];
    }
  }
  return sums;
}

// Both pictures' part of a band and strip, with its halo.
struct Patch {
  int left;
  int top;
  int width;
  int padded_width;
  HWY_ALIGN Line rows[kBandHeight + 2 * kHalo][2];
};

template <bool kFollows>
void AddRow(const Arguments& arguments, Task task, const Patch& patch, int row) {
  const int y = patch.top + row;
  const int radius = arguments.taps.radius;
  HWY_ALIGN Line down[kMoments];
  for (int x = 0; x < patch.padded_width; x += kLanes) {
    const Moments sums = Filter<kFollows>(arguments.taps, [&](int k) HWY_ATTR {
      const auto& lines = patch.rows[row + radius + k];
      return Products(hn::Load(kF32, lines[0] + x), hn::Load(kF32, lines[1] + x));
    });
    HWY_UNROLL(5)
    for (int i = 0; i < kMoments; ++i) hn::Store(sums.at[i], kF32, down[i] + x);
  }
  HWY_ALIGN Line terms[2];
  for (int x = 0; x < patch.width; x += kLanes) {
    Moments sums = Filter<kFollows>(arguments.taps, [&](int k) HWY_ATTR {
      const auto at = [&](int i) HWY_ATTR { return hn::LoadU(kF32, down[i] + x + radius + k); };
      return Moments{at(0), at(1), at(2), at(3), at(4)};
    });
    for (const int moment : {kX, kXX}) {
      const auto kept = [&] { return arguments.kept_row(task.y, moment, y) + patch.left + x; };
      if (kFollows) sums.at[moment] = Read(kept());
      if (arguments.part == planes::Part::kLeader) Write(sums.at[moment], kept());
    }
    const Terms pixel = TermsOf(sums, arguments.statistic);
    hn::Store(pixel.num, kF32, terms[0] + x);
    if (!kFollows) hn::Store(pixel.den, kF32, terms[1] + x);
  }
  float num = arguments.numerator(task.y, task.z, y);
  float den = kFollows ? 0 : arguments.denominator(task.y, y);
  for (int x = 0; x < patch.width; ++x) {
    num += terms[0][x];
    if (!kFollows) den += terms[1][x];
  }
  arguments.numerator(task.y, task.z, y) = num;
  if (!kFollows) arguments.denominator(task.y, y) = den;
}

void Halve(const Arguments& arguments, const Patch& patch, int row, int picture, float* out) {
  const int radius = arguments.taps.radius;
  HWY_ALIGN Line down;
  for (int x = 0; x < patch.padded_width; x += kLanes) {
    hn::Store(Apply(arguments.next_taps,
                    [&](int k) HWY_ATTR {
                      return hn::Load(kF32, patch.rows[row + radius + k][picture] + x);
                    }),
              kF32, down + x);
  }
  const hn::Half<decltype(kF32)> half;
  for (int x = 0; x + 1 < patch.width; x += kLanes) {
    const F32 sums = Apply(arguments.next_taps,
                           [&](int k) HWY_ATTR { return hn::LoadU(kF32, down + x + radius + k); });
    hn::StoreU(hn::LowerHalf(half, hn::ConcatEven(kF32, sums, sums)), half, out + x / 2);
  }
}

template <typename T>
void ScanBand(const Arguments& arguments, Task task) {
  const Batch& batch = arguments.batch;
  const planes::Plane& plane = arguments.pictures[0];
  const int radius = arguments.taps.radius;
  const bool follows = arguments.part == planes::Part::kFollower;
  Patch patch;
  patch.top = task.x * kBandHeight;
  const int height = Min(kBandHeight, plane.height - patch.top);
  for (patch.left = 0; patch.left < plane.width; patch.left += kStripWidth) {
    patch.width = Min(kStripWidth, plane.width - patch.left);
    patch.padded_width = DivideUp(patch.width, kLanes) * kLanes + 2 * radius;
    for (int i = 0; i < 2 * (height + 2 * radius); ++i) {
      const auto view = arguments.pictures[i % 2].view<T>(batch, task.y, task.z);
      for (int x = 0; x < patch.padded_width; x += kLanes) {
        hn::Store(LoadFloats(view, plane, patch.left - radius + x, patch.top - radius + i / 2),
                  kF32, patch.rows[i / 2][i % 2] + x);
      }
    }
    for (int row = 0; row < height; ++row) {
      const int y = patch.top + row;
      (follows ? AddRow<true> : AddRow<false>)(arguments, task, patch, row);
      if (y % 2 != 0 || y / 2 >= arguments.next[0].height) continue;
      for (int picture = follows ? 1 : 0; picture < 2; ++picture) {
        Halve(
            arguments, patch, row, picture,
            arguments.next[picture].view<float>(batch, task.y, task.z).row(y / 2) + patch.left / 2);
      }
    }
  }
}

void Scale(Launcher& launcher, const Arguments& arguments) {
  const Grid grid = {DivideUp(arguments.pictures[0].height, kBandHeight), arguments.batch.frames,
                     arguments.batch.renditions};
  arguments.pictures[0].WithType([&](auto type) {
    launcher.LaunchCpu<ScanBand<decltype(type)>>(kKernels[arguments.scale], grid, arguments);
  });
}

}  // namespace
}  // namespace vmafd::float_vif::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::float_vif {

HWY_EXPORT(Scale);

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Scale)(launcher, arguments);
}

}  // namespace vmafd::float_vif
#endif
