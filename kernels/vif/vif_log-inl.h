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

// The mantissas are cut into segments, of which one shuffle can look up a constant.
inline constexpr int kSegmentBits = HWY_TARGET <= HWY_AVX3 ? 5 : 3;

// A sum of logarithms. Each is a whole number of segments, plus a rest.
struct LogSum {
  HWY_INLINE LogSum() : segments(hn::Zero(kI32)), rests(hn::Zero(kI32)) {}

  HWY_INLINE I32 Lanes() const {
    return hn::Add(hn::ShiftLeft<11 - kSegmentBits>(segments), rests);
  }

  I32 segments;
  I32 rests;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// Gathers are slow on AMD's cores. So a series around the centre of each segment gives every entry
// of the table.
class Logs {
 public:
  static const Logs& Get() {
    static const Logs logs;
    return logs;
  }

  HWY_INLINE void Add(I32 values, LogSum& sum) const {
    const I32 bits = BitsOf(values);
    const I32 segment = hn::ShiftRight<23 - kSegmentBits>(bits);
    const F32 rest = Series(FromCentre(bits, segment), LookUp(offsets_, segment));
    sum.segments = hn::Add(sum.segments, segment);
    sum.rests = hn::Add(sum.rests, hn::ConvertInRangeTo(kI32, rest));
  }

 private:
  static constexpr int kTerms = HWY_TARGET <= HWY_AVX3 ? 3 : 5;
  static constexpr int kSegments = 1 << kSegmentBits;
  static constexpr int kSegmentLength = 32768 / kSegments;
  using Table = std::array<float, kSegments>;

  Logs() {
    const uint16_t* table = GetLogTable().data();
    for (int segment = 0; segment < kSegments; ++segment) {
      inverses_[segment] = kSegments / (kSegments + segment + 0.5f);
      const int first = 32768 + segment * kSegmentLength;
      const auto rest = [&](int value) {
        return BiasedLog(table, value) - kLogBias - 15 * 2048 - 2048 / kSegments * segment;
      };
      const auto series = [&](int value, float offset) HWY_ATTR {
        const F32 distance = FromCentre(BitsOf(hn::Set(kI32, value)), hn::Set(kI32, segment));
        return hn::GetLane(Series(distance, hn::Set(kF32, offset)));
      };
      // Halfway between the offsets that lift an entry too little and one too far.
      double least = INFINITY;
      double most = -INFINITY;
      for (int value = first; value < first + kSegmentLength; ++value) {
        const double missing = rest(value) - double{series(value, 0)};
        least = Min(least, missing);
        most = Max(most, missing);
      }
      offsets_[segment] = static_cast<float>((most + least + 1) / 2);
      for (int value = first; value < first + kSegmentLength; ++value)
        CHECK_EQ(static_cast<int>(series(value, offsets_[segment])), rest(value));
    }
  }

#if HWY_TARGET <= HWY_AVX3
  static HWY_INLINE I32 BitsOf(I32 values) {
    return hn::BitCast(
        kI32, F32{_mm512_cvt_roundepu32_ps(values.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)});
  }

  // Only the low five bits of an index count.
  static HWY_INLINE F32 LookUp(const Table& table, I32 index) {
    return {_mm512_permutex2var_ps(hn::LoadU(kF32, &table[0]).raw, index.raw,
                                   hn::LoadU(kF32, &table[kLanes]).raw)};
  }
#else
  static HWY_INLINE I32 BitsOf(I32 values) { return BitsOfFloat(values); }

  // Only the low three bits of an index count.
  static HWY_INLINE F32 LookUp(const Table& table, I32 index) {
    return {_mm256_permutevar8x32_ps(hn::LoadU(kF32, table.data()).raw, index.raw)};
  }
#endif

  // The top 16 bits over their segment's centre, less 1.
  HWY_INLINE F32 FromCentre(I32 bits, I32 segment) const {
    const I32 mantissa = hn::OrAnd(hn::Set(kI32, 0x3f800000), bits, hn::Set(kI32, 0x7fff00));
    return hn::MulSub(hn::BitCast(kF32, mantissa), LookUp(inverses_, segment), hn::Set(kF32, 1));
  }

  // The logarithm of 1 + x, plus `offset`.
  static HWY_INLINE F32 Series(F32 x, F32 offset) {
    constexpr float kUnit = 2048 * std::numbers::log2e;
    F32 sum = hn::Set(kF32, kUnit / kTerms);
    HWY_UNROLL(4)
    for (int term = kTerms - 1; term > 0; --term)
      sum = hn::MulAdd(x, sum,
                       hn::Set(kF32, (term % 2 == 1 ? kUnit : -kUnit) / static_cast<float>(term)));
    return hn::MulAdd(x, sum, offset);
  }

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

  HWY_INLINE void Add(I32 values, LogSum& sum) const {
    const I32 bits = BitsOfFloat(values);
    const I32 offsets = hn::And(hn::ShiftRight<10>(bits), hn::Set(kI32, 2 * kLogTableSize - 2));
    const I32 pairs =
        hn::GatherOffset(kI32, reinterpret_cast<const int32_t*>(table_.data()), offsets);
    const I32 lifted = hn::Add(hn::ShiftRight<8>(bits), hn::And(pairs, hn::Set(kI32, 0xffff)));
    sum.rests = hn::Add(sum.rests, hn::ShiftRight<4>(lifted));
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
