// Highway helpers that several metrics use. Included once for each instruction set.

#if defined(VMAFD_KERNELS_COMMON_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_SIMD_INL_H_
#undef VMAFD_KERNELS_COMMON_SIMD_INL_H_
#else
#define VMAFD_KERNELS_COMMON_SIMD_INL_H_
#endif

#include <cstdint>
#include <type_traits>

#include "hwy/highway.h"
#include "kernels/common/arithmetic.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors of at most 512 bits, so that buffers can be padded by a constant.
using TagI32 = hn::CappedTag<int32_t, 16>;
inline constexpr TagI32 kI32;
inline constexpr hn::Repartition<uint32_t, TagI32> kU32;
using TagI16 = hn::Repartition<int16_t, TagI32>;
inline constexpr TagI16 kI16;
using TagU16 = hn::Repartition<uint16_t, TagI32>;
inline constexpr TagU16 kU16;
inline constexpr hn::Repartition<int64_t, TagI32> kI64;
inline constexpr hn::Repartition<uint64_t, TagI32> kU64;
inline constexpr hn::Repartition<float, TagI32> kF32;
inline constexpr hn::Repartition<double, TagI32> kF64;
using I32 = hn::Vec<TagI32>;
using U32 = hn::Vec<decltype(kU32)>;
using I16 = hn::Vec<decltype(kI16)>;
using U16 = hn::Vec<decltype(kU16)>;
using I64 = hn::Vec<decltype(kI64)>;
using U64 = hn::Vec<decltype(kU64)>;
using F32 = hn::Vec<decltype(kF32)>;
using F64 = hn::Vec<decltype(kF64)>;
using Mask32 = hn::Mask<TagI32>;

// Lanes of 32 bits.
inline constexpr int kLanes = hn::MaxLanes(kI32);
static_assert(!HWY_HAVE_SCALABLE, "the kernels keep vectors in arrays and structs");

// Loads as many samples as `tag` has lanes, widening them if need be.
template <typename Tag, typename T>
HWY_INLINE hn::Vec<Tag> LoadWidened(Tag tag, const T* samples) {
  const auto narrow = hn::LoadU(hn::Rebind<T, Tag>(), samples);
  if constexpr (sizeof(T) == sizeof(hn::TFromD<Tag>)) {
    return hn::BitCast(tag, narrow);
  } else {
    return hn::PromoteTo(tag, narrow);
  }
}

// Loads the vector at column `x` of a row, which may reach outside columns [begin, end). Those come
// from `border(column)`, and nothing else outside is read.
template <typename Tag, typename T, typename Border>
HWY_INLINE hn::Vec<Tag> LoadInRow(Tag tag, const T* row, int x, int begin, int end, Border border) {
  constexpr int kCount = hn::MaxLanes(Tag());
  if (HWY_LIKELY(x >= begin && x + kCount <= end)) return LoadWidened(tag, row + x);
  T gathered[kCount];
  for (int i = 0; i < kCount; ++i) gathered[i] = row[border(x + i)];
  return LoadWidened(tag, gathered);
}

// Asks for a sample that will be read or written soon. It may lie past the end of its buffer.
template <typename T>
HWY_INLINE void Prefetch(const T* samples, size_t index) {
  __builtin_prefetch(samples + index);
}

// Asks for `count` samples that will be read or written soon, and for the cache line after them.
template <typename T>
HWY_INLINE void PrefetchRow(const T* samples, int count) {
  for (size_t i = 0; i < count * sizeof(T) + 64; i += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(samples) + i);
}

// For a long run that memory limits. The processor's own prefetching stops at the end of each page.
HWY_INLINE void PrefetchAhead(const void* place) {
  __builtin_prefetch(static_cast<const char*>(place) + 2048);
}

// Two 16-bit weights in every 32-bit lane.
HWY_INLINE I16 WeightPair(int first, int second) {
  return hn::BitCast(kI16, hn::Set(kU32, (first & 0xffffu) | static_cast<uint32_t>(second) << 16));
}

// Adds the products of neighbouring 16-bit lanes to `sum`, modulo 2^32.
HWY_INLINE I32 AddPairProducts(I32 sum, I16 values, I16 weights) {
  I32 odd = hn::Zero(kI32);
  const I32 even = hn::ReorderWidenMulAccumulate(kI32, values, weights, sum, odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// Makes the compiler finish computing `value` before it uses it further.
template <typename V>
HWY_INLINE void KeepInRegister([[maybe_unused]] V& value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  asm("" : "+v"(value.raw));
#endif
}

// A constant to multiply by. If GCC knew it, it would take many shifts and additions instead.
HWY_INLINE I32 OpaqueFactor(int value) {
  I32 factor = hn::Set(kI32, value);
  KeepInRegister(factor);
  return factor;
}

// The low 32 bits of the 64-bit lanes of `even` and `odd` shifted right, back in their lanes.
template <int kShift, typename V>
HWY_INLINE I32 JoinShifted(V even, V odd) {
  static_assert(0 < kShift && kShift <= 32);
  if constexpr (kShift == 32) {
    return hn::InterleaveOdd(kI32, hn::BitCast(kI32, even), hn::BitCast(kI32, odd));
  }
  const U64 low = hn::ShiftRight<kShift>(hn::BitCast(kU64, even));
  const U64 high = hn::ShiftLeft<32 - kShift>(hn::BitCast(kU64, odd));
  return hn::OddEven(hn::BitCast(kI32, high), hn::BitCast(kI32, low));
}

// The low 32 bits of (a * b + offset) >> kShift. The lanes' type says whether they are signed.
template <int kShift, typename V>
HWY_INLINE I32 MulShift(V a, V b, int64_t offset = int64_t{1} << (kShift - 1)) {
  const auto wide = hn::Set(hn::RepartitionToWide<hn::DFromV<V>>(), offset);
  return JoinShifted<kShift>(hn::Add(hn::MulEven(a, b), wide), hn::Add(hn::MulOdd(a, b), wide));
}

// Adds lanes, read as unsigned, to 64-bit ones.
HWY_INLINE U64 AddWidened(U64 sum, I32 terms) {
  return hn::Add(sum, hn::SumsOf2(hn::BitCast(kU32, terms)));
}

HWY_INLINE int64_t Total(U64 sum) { return static_cast<int64_t>(hn::ReduceSum(kU64, sum)); }
HWY_INLINE int64_t Total(I32 sum) { return Total(AddWidened(hn::Zero(kU64), sum)); }

// The lanes of a vector as doubles.
struct Doubles {
  F64 half[2];
};

HWY_INLINE Doubles ToDoubles(I32 values) {
  return {hn::PromoteLowerTo(kF64, values), hn::PromoteUpperTo(kF64, values)};
}

// Truncates toward zero. A value out of range gives any number.
HWY_INLINE I32 Truncate(F64 lower, F64 upper) {
  const hn::Half<TagI32> half;
  return hn::Combine(kI32, hn::DemoteInRangeTo(half, upper), hn::DemoteInRangeTo(half, lower));
}

}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
