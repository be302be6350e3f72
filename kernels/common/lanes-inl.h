// Arithmetic that is written once: on a Highway vector on the CPU, and on one value in a GPU thread
// (lanes.cuh). Included once for each instruction set. No operation may meet a NaN that matters.
//
// Code on lanes lies between VMAFD_BEFORE_LANES and VMAFD_AFTER_LANES, in the namespace
// vmafd::NAME::VMAFD_LANES. Floats, Wides, Ints and Words each have kLanes lanes.

#if defined(VMAFD_KERNELS_COMMON_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_LANES_INL_H_
#undef VMAFD_KERNELS_COMMON_LANES_INL_H_
#else
#define VMAFD_KERNELS_COMMON_LANES_INL_H_
#endif

#ifdef __CUDACC__
#include "kernels/common/lanes.cuh"
#else

#include <algorithm>
#include <concepts>

#include "kernels/common/launcher.h"
#include "kernels/common/simd-inl.h"

#define VMAFD_BEFORE_LANES HWY_BEFORE_NAMESPACE()
#define VMAFD_AFTER_LANES HWY_AFTER_NAMESPACE()
#define VMAFD_LANES HWY_NAMESPACE
#define VMAFD_LANES_INLINE HWY_INLINE
#define VMAFD_LANES_LAMBDA HWY_ATTR
#define VMAFD_UNROLL _Pragma("GCC unroll 11")
#define VMAFD_UNROLL_WHOLE _Pragma("GCC unroll 64")
// For a long body, whose arrays a GPU keeps in registers only if it is unrolled.
#define VMAFD_UNROLL_ON_GPU _Pragma("GCC unroll 1")

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {

using Floats = F32;
using Wides = Doubles;
using Ints = I32;
// Unsigned, and their arithmetic wraps.
using Words = U32;
using Truths = hn::Mask<decltype(kF32)>;

HWY_INLINE Floats All(float value) { return hn::Set(kF32, value); }
HWY_INLINE Wides AllWide(double value) { return {hn::Set(kF64, value), hn::Set(kF64, value)}; }
HWY_INLINE Floats Positions(int first) { return hn::ConvertTo(kF32, hn::Iota(kI32, first)); }

// A scalar must have the lanes' own type, since the GPU would promote one or the other.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types.
#define VMAFD_WITH_SCALAR(op, Lanes, Scalar, all) \
  template <std::same_as<Scalar> S>               \
  HWY_INLINE auto operator op(Lanes a, S b) {     \
    return a op all(b);                           \
  }                                               \
  template <std::same_as<Scalar> S>               \
  HWY_INLINE auto operator op(S a, Lanes b) {     \
    return all(a) op b;                           \
  }
#define VMAFD_ARITHMETIC(op)                                 \
  HWY_INLINE Wides operator op(Wides a, Wides b) {           \
    return {a.half[0] op b.half[0], a.half[1] op b.half[1]}; \
  }                                                          \
  VMAFD_WITH_SCALAR(op, Floats, float, All)                  \
  VMAFD_WITH_SCALAR(op, Wides, double, AllWide)
// NOLINTEND(bugprone-macro-parentheses)

struct WideTruths {
  hn::Mask<decltype(kF64)> half[2];
};

HWY_INLINE WideTruths operator>(Wides a, Wides b) {
  return {a.half[0] > b.half[0], a.half[1] > b.half[1]};
}
HWY_INLINE Ints AllInts(int value) { return hn::Set(kI32, value); }
HWY_INLINE Words AllWords(uint32_t value) { return hn::Set(kU32, value); }

VMAFD_ARITHMETIC(+)
VMAFD_ARITHMETIC(-)
VMAFD_ARITHMETIC(*)
VMAFD_ARITHMETIC(/)
VMAFD_WITH_SCALAR(<, Floats, float, All)
VMAFD_WITH_SCALAR(>, Floats, float, All)
VMAFD_WITH_SCALAR(>, Wides, double, AllWide)
VMAFD_WITH_SCALAR(+, Ints, int, AllInts)
VMAFD_WITH_SCALAR(-, Ints, int, AllInts)
VMAFD_WITH_SCALAR(*, Ints, int, AllInts)
VMAFD_WITH_SCALAR(&, Ints, int, AllInts)
VMAFD_WITH_SCALAR(*, Words, uint32_t, AllWords)

HWY_INLINE Floats Select(Truths condition, Floats a, Floats b) {
  return hn::IfThenElse(condition, a, b);
}
HWY_INLINE Wides Select(WideTruths condition, Wides a, Wides b) {
  return {hn::IfThenElse(condition.half[0], a.half[0], b.half[0]),
          hn::IfThenElse(condition.half[1], a.half[1], b.half[1])};
}
HWY_INLINE Truths Both(Truths a, Truths b) { return hn::And(a, b); }
HWY_INLINE Truths Either(Truths a, Truths b) { return hn::Or(a, b); }
HWY_INLINE bool Everywhere(Truths condition) { return hn::AllTrue(kF32, condition); }
HWY_INLINE Floats Larger(Floats a, Floats b) { return hn::Max(a, b); }
HWY_INLINE Floats Smaller(Floats a, Floats b) { return hn::Min(a, b); }
HWY_INLINE Floats Absolute(Floats a) { return hn::Abs(a); }
HWY_INLINE Wides Absolute(Wides a) { return {hn::Abs(a.half[0]), hn::Abs(a.half[1])}; }
HWY_INLINE Floats Root(Floats a) { return hn::Sqrt(a); }
HWY_INLINE Wides Root(Wides a) { return {hn::Sqrt(a.half[0]), hn::Sqrt(a.half[1])}; }

HWY_INLINE Wides Widen(Wides a) { return a; }
HWY_INLINE Wides Widen(Floats a) {
  return {hn::PromoteLowerTo(kF64, a), hn::PromoteUpperTo(kF64, a)};
}
HWY_INLINE Wides Widen(Words a) {
  return {hn::PromoteLowerTo(kF64, a), hn::PromoteUpperTo(kF64, a)};
}
HWY_INLINE Floats Narrow(Wides a) {
  const hn::Half<decltype(kF32)> half;
  return hn::Combine(kF32, hn::DemoteTo(half, a.half[1]), hn::DemoteTo(half, a.half[0]));
}
HWY_INLINE Floats ToFloats(Ints a) { return hn::ConvertTo(kF32, a); }
// Toward zero. The value must be in range.
HWY_INLINE Ints Truncated(Floats a) { return hn::ConvertInRangeTo(kI32, a); }
HWY_INLINE Ints Bits(Floats a) { return hn::BitCast(kI32, a); }
HWY_INLINE Floats FromBits(Ints a) { return hn::BitCast(kF32, a); }

// Keeps the sign.
template <int kBits>
HWY_INLINE Ints ShiftedDown(Ints a) {
  return hn::ShiftRight<kBits>(a);
}
HWY_INLINE Words LowHalf(Words a) { return a & AllWords(0xffff); }
HWY_INLINE Words HighHalf(Words a) { return hn::ShiftRight<16>(a); }
// Rounds down a value that is not negative.
HWY_INLINE Ints Third(Ints a) { return MulShift<32>(a, AllInts(0x55555556), 0); }

// Applies a scalar function to each lane.
template <typename Function>
HWY_INLINE Floats EachLane(Floats a, Function function) {
  float values[kLanes];
  hn::StoreU(a, kF32, values);
  for (float& value : values) value = function(value);
  return hn::LoadU(kF32, values);
}

HWY_INLINE Floats Lookup(const float* table, Ints index) {
  return hn::GatherIndex(kF32, table, index);
}

template <typename T>
HWY_INLINE Floats Read(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(kF32, from);
  } else {
    return ToFloats(LoadWidened(kI32, from));
  }
}

// Lane i has row[column(x + i)].
template <typename T, typename Column>
HWY_INLINE Floats Gathered(const T* row, int x, Column column) {
  T values[kLanes];
  for (int i = 0; i < kLanes; ++i) values[i] = row[column(x + i)];
  return Read(values);
}

// Lane i has row[border(x + i * step)]. The border changes no column from 0 to width - 1.
template <typename T, typename Border>
HWY_INLINE Floats Samples(const T* row, int x, int step, int width, Border border) {
  if (HWY_UNLIKELY(x < 0 || x + step * kLanes > width))
    return Gathered(row, 0, [&](int i) { return border(x + i * step); });
  if (step > 2) return Gathered(row + x, 0, [step](int i) { return i * step; });
  return step == 1 ? Read(row + x) : hn::ConcatEven(kF32, Read(row + x + kLanes), Read(row + x));
}

template <typename T>
HWY_INLINE Floats SamplesOr0(const T* row, int x, int width) {
  if (HWY_LIKELY(x >= 0 && x + kLanes <= width)) return Read(row + x);
  const Floats inside = Gathered(row, x, [width](int i) { return Clamp(i, 0, width - 1); });
  return hn::IfThenElseZero(Both(Positions(x) > -1.0f, Positions(x) < static_cast<float>(width)),
                            inside);
}

template <typename T>
HWY_INLINE Words WordsOr0(const T* row, int x, int width) {
  if (HWY_LIKELY(x >= 0 && x + kLanes <= width)) return LoadWidened(kU32, row + x);
  return hn::BitCast(kU32, Truncated(SamplesOr0(row, x, width)));
}

struct Around {
  Floats before;
  Floats at;
  Floats after;
};

// Lane i lies over column (x + i) / 2 of a row of half the width, and gets its value with the two
// next to it. `load(column)` gives that row from a column on. `x` is a multiple of kLanes.
template <typename Load>
HWY_INLINE Around AroundHalf(int x, Load load) {
  const Floats coarse = load(x / 2 - 1);
  const auto pick = [&](int step) HWY_ATTR {
    const Ints lanes = ShiftedDown<1>(hn::Iota(kI32, 0)) + step;
    return hn::TableLookupLanes(coarse, hn::IndicesFromVec(kF32, lanes));
  };
  return {pick(0), pick(1), pick(2)};
}
HWY_INLINE Truths IsOdd(int x) {
  return hn::RebindMask(kF32, hn::TestBit(hn::Iota(kI32, x), AllInts(1)));
}

HWY_INLINE void Write(Floats a, float* to) { hn::StoreU(a, kF32, to); }
HWY_INLINE void Write(Wides a, double* to) {
  for (int i = 0; i < 2; ++i) hn::StoreU(a.half[i], kF64, to + i * kLanes / 2);
}

// Adds whole numbers whose total is below 2^53. On the GPU the whole warp calls this.
HWY_INLINE void AddLanes(int64_t& sum, Wides whole) {
  const double total = hn::ReduceSum(kF64, whole.half[0] + whole.half[1]);
  // Samples beyond the depth may give anything.
  if (Magnitude(total) < 0x1p53) AddToSum(sum, static_cast<int64_t>(total));
}

// Adds high * 2^kShift + low of every lane, read as unsigned. On the GPU the whole warp calls this.
template <int kShift>
HWY_INLINE void AddLanes(int64_t& sum, Ints high, Ints low) {
  AddToSum(sum, (Total(high) << kShift) + Total(low));
}

// Raises the bits of a float to those of the largest lane, which is not negative. Likewise.
HWY_INLINE void RaiseToLargest(int32_t& bits, Floats values) {
  const int32_t largest = hn::ReduceMax(kI32, Bits(values));
  const std::atomic_ref<int32_t> shared(bits);
  for (int32_t seen = shared.load();
       seen < largest && !shared.compare_exchange_weak(seen, largest);) {
  }
}

}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
