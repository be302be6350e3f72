// The range check and the conversion on the CPU. Both passes of the conversion centre their
// samples, so that one instruction multiplies and adds two taps.

#include "kernels/ingest/ingest_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ingest/ingest_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::ingest::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

constexpr int kCheckedPerTask = 1 << 19;
constexpr int kRowsPerTask = 64;

void CheckPiece(const CheckArguments& arguments, Task task) {
  const uint16_t* samples = arguments.batch.reference<uint16_t>(task.y);
  for (int plane = 0; plane < arguments.planes; ++plane) {
    const int end = Min((task.x + 1) * kCheckedPerTask, arguments.bounds[plane + 1]);
    int at = Max(task.x * kCheckedPerTask, arguments.bounds[plane]);
    U16 most = hn::Zero(kU16);
    for (; at + 2 * kLanes <= end; at += 2 * kLanes) {
      PrefetchAhead(samples + at);
      most = hn::Max(most, hn::LoadU(kU16, samples + at));
    }
    uint32_t greatest = hn::ReduceMax(kU16, most);
    for (; at < end; ++at) greatest = Max<uint32_t>(greatest, samples[at]);
    if (greatest >> arguments.depth == 0) continue;
    const std::atomic_ref cell(arguments.batch.sums.reference<Excess>(task.y)->greatest[plane]);
    for (uint32_t seen = cell.load(); seen < greatest;) cell.compare_exchange_weak(seen, greatest);
  }
}

// A pass's sums start from what centring took away, and half of the last place.
HWY_INLINE I32 StartOfSums(int shift) {
  return hn::Set(kI32, (32768 << kWeightBits) + (1 << (shift - 1)));
}

template <typename T>
void ConvertAcross(const ConvertArguments& arguments, Task task) {
  const int frame = task.z;
  const int plane = task.y;
  const Size from = arguments.from;
  const AxisTables tables = arguments.across;
  const int shift = arguments.across_shift();
  const int padding = arguments.padding_bits;
  const int32_t* first = tables.first(arguments.batch);
  const int16_t* weights = tables.weights(arguments.batch, 0, 0);
  const hn::Half<decltype(kU16)> half;
  // The centred row. A gather of 32 bits from it fetches a pair of taps.
  HWY_ALIGN uint16_t line[kMaxSide + 64];
  for (int row = task.x * kRowsPerTask; row < Min((task.x + 1) * kRowsPerTask, from.height);
       ++row) {
    const T* source = arguments.source<T>(frame, plane, row);
    int x = 0;
    for (; x + 2 * kLanes < from.width; x += 2 * kLanes) {
      const U16 samples = arguments.from_sample_step == 1
                              ? LoadWidened(kU16, source + x)
                              : hn::ConcatEven(kU16, LoadWidened(kU16, source + 2 * (x + kLanes)),
                                               LoadWidened(kU16, source + 2 * x));
      hn::Store(hn::Xor(hn::ShiftRightSame(samples, padding), hn::Set(kU16, 0x8000)), kU16,
                line + x);
    }
    for (; x < from.width; ++x)
      line[x] = source[x * arguments.from_sample_step] >> padding ^ 0x8000;
    line[from.width] = 0;
    uint16_t* out = arguments.between(frame, plane, row);
    for (x = 0; x < arguments.pitch; x += kLanes) {
      const I32 offsets = hn::ShiftLeft<1>(hn::Load(kI32, first + x));
      I32 sum = StartOfSums(shift);
      for (int tap = 0; tap < tables.taps; tap += 2) {
        const I32 pairs =
            hn::GatherOffset(kI32, reinterpret_cast<const int32_t*>(line + tap), offsets);
        sum = AddPairProducts(sum, hn::BitCast(kI16, pairs),
                              hn::Load(kI16, weights + tap * tables.stride + 2 * x));
      }
      hn::StoreU(hn::DemoteTo(half, hn::ShiftRightSame(sum, shift)), half, out + x);
    }
  }
}

template <typename T>
void ConvertDown(const ConvertArguments& arguments, Task task) {
  const int frame = task.z;
  const int plane = task.y;
  const Size to = arguments.to;
  const AxisTables tables = arguments.down;
  const int shift = arguments.down_shift();
  const int pitch = arguments.pitch;
  const I32 most = hn::Set(kI32, (1 << arguments.to_depth) - 1);
  const hn::Rebind<T, decltype(kU16)> tag;
  for (int row = task.x * kRowsPerTask; row < Min((task.x + 1) * kRowsPerTask, to.height); ++row) {
    const uint16_t* source = arguments.between(frame, plane, tables.first(arguments.batch)[row]);
    const int16_t* weights = tables.weights(arguments.batch, 0, row);
    T* out = arguments.target<T>(frame, plane, row);
    for (int x = 0; x < to.width; x += 2 * kLanes) {
      const auto centred = [&](int tap) HWY_ATTR {
        const U16 samples = hn::Load(kU16, source + Min(tap, tables.taps - 1) * pitch + x);
        return hn::BitCast(kI16, hn::Xor(samples, hn::Set(kU16, 0x8000)));
      };
      I32 sums[2] = {StartOfSums(shift), StartOfSums(shift)};
      for (int tap = 0; tap < tables.taps; tap += 2) {
        const int16_t* pair = weights + tap * tables.stride;
        const I16 both = WeightPair(pair[0], pair[1]);
        const I16 upper = centred(tap);
        const I16 lower = centred(tap + 1);
        sums[0] = AddPairProducts(sums[0], hn::InterleaveEven(kI16, upper, lower), both);
        sums[1] = AddPairProducts(sums[1], hn::InterleaveOdd(kI16, upper, lower), both);
      }
      for (I32& sum : sums) sum = hn::Clamp(hn::ShiftRightSame(sum, shift), hn::Zero(kI32), most);
      const U16 samples =
          hn::InterleaveEven(kU16, hn::BitCast(kU16, sums[0]), hn::BitCast(kU16, sums[1]));
      if constexpr (sizeof(T) == 1) {
        hn::StoreN(hn::TruncateTo(tag, samples), tag, out + x, to.width - x);
      } else {
        hn::StoreN(samples, tag, out + x, to.width - x);
      }
    }
  }
}

void AnyAcross(const ConvertArguments& arguments, Task task) {
  (arguments.from_depth == 8 ? ConvertAcross<uint8_t> : ConvertAcross<uint16_t>)(arguments, task);
}

void AnyDown(const ConvertArguments& arguments, Task task) {
  (arguments.to_depth == 8 ? ConvertDown<uint8_t> : ConvertDown<uint16_t>)(arguments, task);
}

void Check(Launcher& launcher, const CheckArguments& arguments) {
  launcher.LaunchCpu<CheckPiece>(
      kKernels[0], {DivideUp(arguments.samples(), kCheckedPerTask), arguments.batch.frames},
      arguments);
}

void Convert(Launcher& launcher, const ConvertArguments& arguments) {
  const auto grid = [&](Size size) {
    return Grid{DivideUp(size.height, kRowsPerTask), arguments.planes, arguments.batch.frames};
  };
  launcher.LaunchCpu<AnyAcross>(kKernels[1], grid(arguments.from), arguments);
  launcher.LaunchCpu<AnyDown>(kKernels[2], grid(arguments.to), arguments);
}

}  // namespace
}  // namespace vmafd::ingest::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::ingest {

HWY_EXPORT(Check);
HWY_EXPORT(Convert);

void CheckOnCpu(Launcher& launcher, const CheckArguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Check)(launcher, arguments);
}

void ConvertOnCpu(Launcher& launcher, const ConvertArguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Convert)(launcher, arguments);
}

void ScaleDepthOnCpu(Launcher& launcher, const ScaleDepthArguments& arguments) {
  const auto launch = arguments.from_depth == 8 ? team::LaunchCpu<DepthScaler<uint8_t>>
                                                : team::LaunchCpu<DepthScaler<uint16_t>>;
  launch(launcher, kKernels[3], DepthScaler<uint8_t>::GridOf(arguments), arguments);
}

}  // namespace vmafd::ingest
#endif
