// Motion on the CPU. A task takes a band of rows.

#include "kernels/motion/motion_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/motion_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/row_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::motion::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

constexpr int kStripWidth = 2048;
constexpr int kBandHeight = 64;

// RoundShift of the filter's sum over `at(-2)` to `at(2)`. The sum takes 33 bits, but half of it
// fits a lane, and only the outer tap is odd.
template <typename At>
HWY_INLINE I32 Blur(At at, int shift) {
  static_assert(Tap(0) % 2 == 0 && Tap(1) % 2 == 0 && Tap(2) % 2 == 1);
  // GCC would not fold calls of Tap.
  constexpr int kHalves[] = {Tap(0) / 2, Tap(1) / 2, Tap(2) / 2};
  const I32 outer = hn::Add(at(-2), at(2));
  I32 sum = hn::Add(hn::ShiftRight<1>(outer), hn::Set(kI32, 1 << (shift - 2)));
  sum = hn::MulAdd(outer, OpaqueFactor(kHalves[2]), sum);
  sum = hn::MulAdd(hn::Add(at(-1), at(1)), OpaqueFactor(kHalves[1]), sum);
  sum = hn::MulAdd(at(0), OpaqueFactor(kHalves[0]), sum);
  return hn::ShiftRightSame(sum, shift - 1);
}

// Samples in a vector. It gives two vectors of sums, one of its even and one of its odd columns.
constexpr int kSpan = 2 * kLanes;

// Those of 8 bits fit 16, so one instruction multiplies twice as many.
struct ShallowDifferences {
  static HWY_INLINE ShallowDifferences Of(U16 earlier, U16 later) {
    return {hn::BitCast(kI16, hn::Sub(earlier, later))};
  }

  template <typename At>
  static HWY_INLINE I32 BlurDown(At at, int parity, int) {
    const auto add = [parity](I32 sum, I16 values, int tap) HWY_ATTR {
      return AddPairProducts(sum, values, parity == 0 ? WeightPair(tap, 0) : WeightPair(0, tap));
    };
    constexpr int kTaps[] = {Tap(0), Tap(1), Tap(2)};
    I32 sum = add(hn::Set(kI32, 128), at(0).lanes, kTaps[0]);
    sum = add(sum, hn::Add(at(-1).lanes, at(1).lanes), kTaps[1]);
    return hn::ShiftRight<8>(add(sum, hn::Add(at(-2).lanes, at(2).lanes), kTaps[2]));
  }

  I16 lanes;
};

struct DeepDifferences {
  static HWY_INLINE DeepDifferences Of(U16 earlier, U16 later) {
    return {{hn::BitCast(kI32,
                         hn::Sub(hn::PromoteEvenTo(kU32, earlier), hn::PromoteEvenTo(kU32, later))),
             hn::BitCast(kI32,
                         hn::Sub(hn::PromoteOddTo(kU32, earlier), hn::PromoteOddTo(kU32, later)))}};
  }

  template <typename At>
  static HWY_INLINE I32 BlurDown(At at, int parity, int depth) {
    return Blur([&](int k) HWY_ATTR { return at(k).lanes[parity]; }, depth);
  }

  I32 lanes[2];
};

template <typename T>
void SumBand(const Arguments& arguments, Task task) {
  using Differences = std::conditional_t<sizeof(T) == 1, ShallowDifferences, DeepDifferences>;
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
  const RowVectors<TagU16, kStripWidth + 4> vectors(left - 2, width + 4, 0, full_width,
                                                    [&](int i) { return Reflect(i, full_width); });

  constexpr int kMostSpans = kStripWidth / kSpan + 1;
  Differences differences[5][kMostSpans];
  // The last lanes read past the spans, and are dropped.
  HWY_ALIGN int32_t blurred[2][kMostSpans * kLanes] = {};
  const auto start_of = [&](int row) {
    return static_cast<size_t>(Reflect(top + row - 2, arguments.height)) * full_width;
  };
  U64 total = hn::Zero(kU64);
  for (int row = 0; row < height + 4; ++row) {
    const size_t start = start_of(row);
    const size_t ahead = start_of(row + 2) + left;
    Differences* window[5];
    for (int k = 0; k < 5; ++k) window[k] = differences[(row + 1 + k) % 5];
    const auto read = [&](int span, auto load) HWY_ATTR {
      Prefetch(earlier, ahead + span * kSpan);
      Prefetch(later, ahead + span * kSpan);
      window[4][span] = Differences::Of(load(earlier + start), load(later + start));
    };
    if (row < 4) {
      vectors.ForEach(read);
      continue;
    }
    vectors.ForEach([&](int span, auto load) HWY_ATTR {
      read(span, load);
      const auto at = [&](int k) -> const Differences& { return window[k + 2][span]; };
      const I32 even = Differences::BlurDown(at, 0, depth);
      const I32 odd = Differences::BlurDown(at, 1, depth);
      hn::Store(even, kI32, &blurred[0][span * kLanes]);
      hn::Store(odd, kI32, &blurred[1][span * kLanes]);
    });
    const auto magnitudes = [&](int span, int parity) HWY_ATTR {
      const auto at = [&](int k) HWY_ATTR {
        const int offset = parity + k + 2;
        return hn::LoadU(kI32, &blurred[offset % 2][span * kLanes + offset / 2]);
      };
      return hn::Abs(Blur(at, 16));
    };
    I32 sum = hn::Zero(kI32);
    for (int span = 0; span < width / kSpan; ++span)
      sum = hn::Add(sum, hn::Add(magnitudes(span, 0), magnitudes(span, 1)));
    for (int parity = 0; parity < Min(width % kSpan, 2); ++parity) {
      sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(kI32, (width % kSpan + 1 - parity) / 2),
                                            magnitudes(width / kSpan, parity)));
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
