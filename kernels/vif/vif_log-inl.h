// BiasedLog in vectors. Included once for each instruction set.

#if defined(VMAFD_KERNELS_VIF_VIF_LOG_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_VIF_VIF_LOG_INL_H_
#undef VMAFD_KERNELS_VIF_VIF_LOG_INL_H_
#else
#define VMAFD_KERNELS_VIF_VIF_LOG_INL_H_
#endif

#include <algorithm>
#include <numbers>

#include "absl/log/check.h"
#include "kernels/common/simd-inl.h"
#include "kernels/vif/vif_math.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::vif::HWY_NAMESPACE {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// The bit that would round the float up is cleared, so its top 16 bits are the value's own.
HWY_INLINE I32 BitsOfFloat(I32 values) {
  const I32 dropped = hn::BitCast(kI32, hn::ShiftRight<24>(hn::BitCast(kU32, values)));
  return hn::BitCast(kI32, hn::ConvertTo(kF32, hn::AndNot(dropped, values)));
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// Gathers are slow on AMD's cores. So the mantissas are cut into segments, whose constants one
// shuffle looks up, and a series around the centre of each gives every entry of the table.
class Logs {
 public:
  static const Logs& Get() {
    static const Logs logs;
    return logs;
  }

  HWY_INLINE I32 Of(I32 values) const {
    const I32 bits = BitsOf(values);
    const I32 segment = hn::ShiftRight<23 - kSegmentBits>(bits);
    return hn::Add(hn::ShiftLeft<11 - kSegmentBits>(segment),
                   hn::ShiftRight<kFraction>(hn::Add(Series(bits), LookUp(offsets_, segment))));
  }

 private:
  static constexpr int kSegmentBits = HWY_TARGET <= HWY_AVX3 ? 5 : 3;
  static constexpr int kTerms = HWY_TARGET <= HWY_AVX3 ? 3 : 5;
  static constexpr int kSegments = 1 << kSegmentBits;
  static constexpr int kSegmentLength = 32768 / kSegments;
  // Bits of the series below the logarithm's last.
  static constexpr int kFraction = 19;
  using Table = std::array<int32_t, kSegments>;

  Logs() {
    const uint16_t* table = GetLogTable().data();
    for (int segment = 0; segment < kSegments; ++segment) {
      inverses_[segment] = std::bit_cast<int32_t>(kSegments / (kSegments + segment + 0.5f));
      // The least offset that lifts every entry to its value must lift none too far.
      int32_t least = INT32_MAX;
      int32_t most = INT32_MIN;
      for (int i = 0; i < kSegmentLength; ++i) {
        const int value = 32768 + segment * kSegmentLength + i;
        const int entry =
            BiasedLog(table, value) - kLogBias - 15 * 2048 - 2048 / kSegments * segment;
        const int32_t missing =
            entry * (1 << kFraction) - hn::GetLane(Series(BitsOf(hn::Set(kI32, value))));
        least = Min(least, missing);
        most = Max(most, missing);
      }
      CHECK_LT(most - least, 1 << kFraction);
      offsets_[segment] = most;
    }
  }

#if HWY_TARGET <= HWY_AVX3
  static HWY_INLINE I32 BitsOf(I32 values) {
    return hn::BitCast(
        kI32, F32{_mm512_cvt_roundepu32_ps(values.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)});
  }

  // Only the low five bits of an index count.
  static HWY_INLINE I32 LookUp(const Table& table, I32 index) {
    return {_mm512_permutex2var_epi32(hn::LoadU(kI32, &table[0]).raw, index.raw,
                                      hn::LoadU(kI32, &table[kLanes]).raw)};
  }
#else
  static HWY_INLINE I32 BitsOf(I32 values) { return BitsOfFloat(values); }

  // Only the low three bits of an index count.
  static HWY_INLINE I32 LookUp(const Table& table, I32 index) {
    return {_mm256_permutevar8x32_epi32(hn::LoadU(kI32, table.data()).raw, index.raw)};
  }
#endif

  // The logarithm of the top 16 bits, less that of their segment's centre.
  HWY_INLINE I32 Series(I32 bits) const {
    constexpr float kUnit = (2048 << kFraction) * std::numbers::log2e;
    const I32 mantissa = hn::OrAnd(hn::Set(kI32, 0x3f800000), bits, hn::Set(kI32, 0x7fff00));
    const I32 inverse = LookUp(inverses_, hn::ShiftRight<23 - kSegmentBits>(bits));
    const F32 x =
        hn::MulSub(hn::BitCast(kF32, mantissa), hn::BitCast(kF32, inverse), hn::Set(kF32, 1));
    F32 sum = hn::Set(kF32, kUnit / kTerms);
    HWY_UNROLL(4)
    for (int term = kTerms - 1; term > 0; --term)
      sum = hn::MulAdd(x, sum,
                       hn::Set(kF32, (term % 2 == 1 ? kUnit : -kUnit) / static_cast<float>(term)));
    return hn::ConvertInRangeTo(kI32, hn::Mul(x, sum));
  }

  // The bits of floats.
  alignas(64) Table inverses_{};
  alignas(64) Table offsets_{};
};

#else

class Logs {
 public:
  static const Logs& Get() {
    static const Logs logs;
    return logs;
  }

  HWY_INLINE I32 Of(I32 values) const {
    const I32 bits = BitsOfFloat(values);
    const I32 offsets = hn::And(hn::ShiftRight<10>(bits), hn::Set(kI32, 2 * kLogTableSize - 2));
    const I32 pairs =
        hn::GatherOffset(kI32, reinterpret_cast<const int32_t*>(table_.data()), offsets);
    return hn::ShiftRight<4>(
        hn::Add(hn::ShiftRight<8>(bits), hn::And(pairs, hn::Set(kI32, 0xffff))));
  }

 private:
  Logs() { std::ranges::copy(GetLogTable(), table_.begin()); }

  // Each entry is read together with the next.
  std::array<uint16_t, kLogTableSize + 1> table_{};
};

#endif

}  // namespace vmafd::vif::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
