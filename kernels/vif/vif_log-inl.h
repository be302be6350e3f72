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

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// Gathers are slow on AMD's cores. So the mantissas are cut into 32 segments, whose constants fit
// two registers, and a series around the centre of each gives every entry of the table.
class Logs {
 public:
  static const Logs& Get() {
    static const Logs logs;
    return logs;
  }

  HWY_INLINE I32 Of(I32 values) const {
    const I32 bits = BitsOf(values);
    const I32 segment = hn::ShiftRight<18>(bits);
    return hn::Add(hn::ShiftLeft<6>(segment),
                   hn::ShiftRight<kFraction>(hn::Add(Series(bits), LookUp(offsets_, segment))));
  }

 private:
  static constexpr int kSegments = 32;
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
        const int entry = BiasedLog(table, value) - kLogBias - 15 * 2048 - 64 * segment;
        const int32_t missing =
            entry * (1 << kFraction) - hn::GetLane(Series(BitsOf(hn::Set(kI32, value))));
        least = Min(least, missing);
        most = Max(most, missing);
      }
      CHECK_LT(most - least, 1 << kFraction);
      offsets_[segment] = most;
    }
  }

  static HWY_INLINE I32 BitsOf(I32 values) {
    return hn::BitCast(
        kI32, F32{_mm512_cvt_roundepu32_ps(values.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)});
  }

  // Only the low five bits of an index count.
  static HWY_INLINE I32 LookUp(const Table& table, I32 index) {
    return {_mm512_permutex2var_epi32(hn::LoadU(kI32, &table[0]).raw, index.raw,
                                      hn::LoadU(kI32, &table[kLanes]).raw)};
  }

  // The logarithm of the top 16 bits, less that of their segment's centre.
  HWY_INLINE I32 Series(I32 bits) const {
    constexpr float kUnit = (2048 << kFraction) * std::numbers::log2e;
    const I32 mantissa = hn::OrAnd(hn::Set(kI32, 0x3f800000), bits, hn::Set(kI32, 0x7fff00));
    const I32 inverse = LookUp(inverses_, hn::ShiftRight<18>(bits));
    const F32 x =
        hn::MulSub(hn::BitCast(kF32, mantissa), hn::BitCast(kF32, inverse), hn::Set(kF32, 1));
    const F32 inner = hn::MulAdd(x, hn::Set(kF32, kUnit / 3), hn::Set(kF32, -kUnit / 2));
    return hn::ConvertInRangeTo(kI32, hn::Mul(x, hn::MulAdd(x, inner, hn::Set(kF32, kUnit))));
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
    const I32 dropped = hn::BitCast(kI32, hn::ShiftRight<24>(hn::BitCast(kU32, values)));
    const I32 bits = hn::BitCast(kI32, hn::ConvertTo(kF32, hn::AndNot(dropped, values)));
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
