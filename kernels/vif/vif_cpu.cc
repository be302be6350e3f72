// VIF on the CPU. A task takes one tile of one scale through both passes, the statistic and the
// next scale, first for the reference and then for each rendition.
//
// The statistic works on blocks of one span and kRows rows. Each of its steps takes all vectors of
// a block before the next, so that their long chains overlap.

#include "kernels/vif/vif_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vif/vif_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/vif/vif_filters-inl.h"
#include "kernels/vif/vif_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::vif::HWY_NAMESPACE {
namespace {

constexpr int kBlocksAcross = kTileWidth / kSpan;

// Variances or covariances, from the means of the products and the two means.
HWY_INLINE void FindCentrals(const Sums& centred_product_means, const Sums& means_a,
                             const Sums& means_b, Sums& centrals) {
  // Rounds the product, and centres it too.
  constexpr int64_t kOffset = INT64_MIN + (int64_t{1} << 31);
  HWY_UNROLL(8)
  for (int i = 0; i < kSums; ++i) {
    centrals[i] = hn::Sub(
        centred_product_means[i],
        MulShift<32>(hn::BitCast(kU32, means_a[i]), hn::BitCast(kU32, means_b[i]), kOffset));
  }
}

// Makes 0 of what lies outside the tile, in the blocks of one step. Such pixels then add nothing.
template <typename Block>
HWY_INLINE void ClearOutside(const Tile& tile, int row, Block* blocks) {
  const I32 even_columns = hn::ShiftLeft<1>(hn::Iota(kI32, 0));
  const int first = row + kRows > tile.height ? 0 : tile.width / kSpan;
  for (int block = first; block * kSpan < tile.width; ++block) {
    for (int i = 0; i < kSums; ++i) {
      const int inside = row + i / 2 < tile.height ? tile.width - block * kSpan - i % 2 : 0;
      I32& variance = blocks[block].variances[i];
      variance = hn::IfThenElseZero(hn::Lt(even_columns, hn::Set(kI32, inside)), variance);
    }
  }
}

// The reference's half of the statistic.
struct ReferenceBlock {
  Sums means;
  Sums variances;
  bool any_textured;
  bool any_flat;
};

struct RenditionBlock {
  Sums means;
  Sums variances;
  Sums covariances;
  // As in Channel.
  Sums signals;
  Sums noises;
};

HWY_INLINE Mask32 Textured(I32 variance) { return hn::Gt(variance, hn::Set(kI32, kNoise - 1)); }

// Finds the means and the variances of one step's blocks.
template <typename T, int kScale, int kProducts, typename Block>
HWY_NOINLINE void FindVariances(const Scanner<T, kScale, kProducts>& scanner, int count,
                                Block* blocks) {
  const Filter<kScale> filter;
  for (int i = 0; i < count; ++i) {
    const Sums means = scanner.Means(filter, i * kSpan);
    HWY_UNROLL(8)
    for (int k = 0; k < kSums; ++k) blocks[i].means[k] = means[k];
  }
  for (int i = 0; i < count; ++i) {
    FindCentrals(scanner.CentredProductMeans(filter, 0, i * kSpan), blocks[i].means,
                 blocks[i].means, blocks[i].variances);
  }
}

// Only textured pixels need them.
template <typename T, int kScale>
HWY_NOINLINE void FindCovariances(const Scanner<T, kScale, 2>& scanner, int count,
                                  const ReferenceBlock* reference, RenditionBlock* blocks) {
  const Filter<kScale> filter;
  for (int i = 0; i < count; ++i) {
    if (!reference[i].any_textured) continue;
    FindCentrals(scanner.CentredProductMeans(filter, 1, i * kSpan), reference[i].means,
                 blocks[i].means, blocks[i].covariances);
  }
}

struct ReferenceTotals {
  int64_t den_log = 0;
  int64_t textured_count = 0;
};

HWY_NOINLINE void AddReference(ReferenceBlock* blocks, int count, ReferenceTotals& totals) {
  const Logs& logs = Logs::Get();
  const I32 noise = hn::Set(kI32, kNoise);
  LogSum sum;
  I32 textured_count = hn::Zero(kI32);
  int summed = 0;
  for (ReferenceBlock* block = blocks; block < blocks + count; ++block) {
    I32 most = block->variances[0];
    I32 least = most;
    HWY_UNROLL(8)
    for (int i = 1; i < kSums; ++i) {
      most = hn::Max(most, block->variances[i]);
      least = hn::Min(least, block->variances[i]);
    }
    block->any_flat = !hn::AllTrue(kI32, Textured(least));
    block->any_textured = !hn::AllFalse(kI32, Textured(most));
    if (!block->any_textured) continue;
    summed += kSums;
    if (!block->any_flat) {
      HWY_UNROLL(8)
      for (const I32& variance : block->variances) logs.Add(hn::Add(variance, noise), sum);
      textured_count = hn::Add(textured_count, hn::Set(kI32, kSums));
      continue;
    }
    // A flat pixel gives the logarithm of the noise, which every pixel gives back.
    HWY_UNROLL(8)
    for (const I32& variance : block->variances) {
      const Mask32 textured = Textured(variance);
      logs.Add(hn::MaskedAddOr(noise, textured, noise, variance), sum);
      textured_count = hn::MaskedAddOr(textured_count, textured, textured_count, hn::Set(kI32, 1));
    }
  }
  totals.den_log += Total(sum.Lanes()) - int64_t{summed} * kLanes * (kLogBias + kLogOfNoise);
  totals.textured_count += Total(textured_count);
}

// A vector's lanes as doubles. Loading each half spares a shuffle.
HWY_INLINE F64 HalfAsDoubles(const I32& values, int half) {
  return hn::PromoteTo(
      kF64,
      hn::Load(hn::Half<TagI32>(), reinterpret_cast<const int32_t*>(&values) + half * kLanes / 2));
}

struct RenditionTotals {
  explicit RenditionTotals(int gain_limits) : flat_sum(hn::Zero(kU64)) {
    for (int limit = 0; limit < gain_limits; ++limit) num_log[limit] = hn::Zero(kI32);
  }

  U64 flat_sum;
  I32 num_log[kMaxGainLimits];
};

// The correctly rounded quotient, by Newton and Markstein's steps on the multipliers.
HWY_INLINE F64 MultipliedQuotients(F64 dividend, F64 divisor) {
  const F64 one = hn::Set(kF64, 1);
  F64 inverse = hn::ApproximateReciprocal(divisor);
  const F64 error = hn::NegMulAdd(divisor, inverse, one);
  inverse = hn::MulAdd(inverse, hn::MulAdd(error, error, error), inverse);
  inverse = hn::MulAdd(inverse, hn::NegMulAdd(divisor, inverse, one), inverse);
  const F64 quotient = hn::Mul(dividend, inverse);
  return hn::MulAdd(hn::NegMulAdd(divisor, quotient, dividend), inverse, quotient);
}

// Whether the multipliers should take half of the divisions. They need AVX-512's reciprocal.
bool DividerIsSlow() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return __builtin_cpu_is("intel") != 0;
#else
  return false;
#endif
}

// FitChannel for the pixels that count. The others get a signal of 0, and so no information.
HWY_NOINLINE void FitChannels(const ReferenceBlock* reference, RenditionBlock* blocks, int count) {
  const I32 zero = hn::Zero(kI32);
  const bool slow_divider = DividerIsSlow();
  for (RenditionBlock* block = blocks; block < blocks + count; ++block, ++reference) {
    if (!reference->any_textured) continue;
    HWY_UNROLL(8)
    for (int i = 0; i < kSums; ++i) {
      F64 signal[2];
      F64 residual[2];
      HWY_UNROLL(2)
      for (int half = 0; half < 2; ++half) {
        const F64 a = HalfAsDoubles(reference->variances[i], half);
        const F64 c = HalfAsDoubles(block->covariances[i], half);
        const F64 divisor = hn::Add(a, hn::Set(kF64, kEpsilon));
        const F64 gain =
            half == 1 && slow_divider ? MultipliedQuotients(c, divisor) : hn::Div(c, divisor);
        signal[half] = hn::Mul(hn::Mul(gain, gain), a);
        residual[half] = hn::Sub(HalfAsDoubles(block->variances[i], half), hn::Mul(gain, c));
      }
      const Mask32 counts = hn::MaskedGt(Textured(reference->variances[i]),
                                         hn::Min(block->variances[i], block->covariances[i]), zero);
      block->signals[i] = hn::IfThenElseZero(counts, Truncate(signal[0], signal[1]));
      block->noises[i] =
          hn::Add(hn::Max(Truncate(residual[0], residual[1]), zero), hn::Set(kI32, kNoise));
    }
  }
}

// GainLimit::Signal for each lane.
template <bool kWhole>
HWY_INLINE U32 SignalsAt(const GainLimit& limit, const I32& variances) {
  if constexpr (kWhole) {
    return hn::Mul(hn::Min(hn::BitCast(kU32, variances), hn::Set(kU32, limit.square.cap)),
                   hn::Set(kU32, limit.square.value));
  } else {
    const auto signal = [&](int half) HWY_ATTR {
      return hn::Min(
          hn::Mul(hn::Set(kF64, limit.value * limit.value), HalfAsDoubles(variances, half)),
          hn::Set(kF64, INT32_MAX));
    };
    return hn::BitCast(kU32, Truncate(signal(0), signal(1)));
  }
}

// For each lane, the sum over the textured blocks of the logarithms of `value(block, i)`.
template <typename Value>
HWY_NOINLINE I32 SumLogs(const ReferenceBlock* reference, int count, Value value) {
  const Logs& logs = Logs::Get();
  LogSum sum;
  for (int block = 0; block < count; ++block) {
    if (!reference[block].any_textured) continue;
    HWY_UNROLL(8)
    for (int i = 0; i < kSums; ++i) logs.Add(value(block, i), sum);
  }
  return sum.Lanes();
}

// SumLogs of what each channel delivers under a gain limit: its signal and its noise.
template <bool kWhole>
I32 SumDeliveredLogs(GainLimit limit, const ReferenceBlock* reference, const RenditionBlock* blocks,
                     int count) {
  return SumLogs(reference, count, [=](int block, int i) HWY_ATTR {
    const U32 signal = hn::Min(hn::BitCast(kU32, blocks[block].signals[i]),
                               SignalsAt<kWhole>(limit, reference[block].variances[i]));
    return hn::Add(hn::BitCast(kI32, signal), blocks[block].noises[i]);
  });
}

HWY_INLINE void AddRendition(const Arguments& arguments, const ReferenceBlock* reference,
                             RenditionBlock* blocks, int count, RenditionTotals& totals) {
  for (int block = 0; block < count; ++block) {
    if (!reference[block].any_flat) continue;
    const auto flat = [&](int i) HWY_ATTR {
      return hn::IfThenZeroElse(Textured(reference[block].variances[i]),
                                hn::Max(blocks[block].variances[i], hn::Zero(kI32)));
    };
    HWY_UNROLL(4)
    for (int i = 0; i < kSums; i += 2)
      totals.flat_sum = AddWidened(totals.flat_sum, hn::Add(flat(i), flat(i + 1)));
  }
  FitChannels(reference, blocks, count);
  const I32 noise_logs =
      SumLogs(reference, count, [=](int block, int i) HWY_ATTR { return blocks[block].noises[i]; });
  for (int i = 0; i < arguments.gain_limit_count; ++i) {
    const GainLimit& limit = arguments.gain_limits()[i];
    const auto sum_delivered =
        limit.square.exists() ? SumDeliveredLogs<true> : SumDeliveredLogs<false>;
    const I32 information = hn::Sub(sum_delivered(limit, reference, blocks, count), noise_logs);
    totals.num_log[i] = hn::Add(totals.num_log[i], information);
  }
}

template <typename T, int kScale>
HWY_NOINLINE void ScanReference(const Arguments& arguments, const Tile& tile, int frame,
                                ReferenceBlock* blocks) {
  Scanner<T, kScale, 1> scanner(arguments, tile, nullptr, arguments.reference<T>(frame),
                                arguments.reference_level(frame, arguments.next));
  const int count = DivideUp(tile.width, kSpan);
  ReferenceTotals totals;
  for (int row = 0; row < tile.height; row += kRows, blocks += count) {
    scanner.Down(row);
    FindVariances(scanner, count, blocks);
    ClearOutside(tile, row, blocks);
    AddReference(blocks, count, totals);
  }
  AddToSum(arguments.reference_sums(frame).den_log, totals.den_log);
  AddToSum(arguments.reference_sums(frame).flat_count,
           tile.width * tile.height - totals.textured_count);
}

template <typename T, int kScale>
HWY_NOINLINE void ScanRendition(const Arguments& arguments, const Tile& tile, int frame,
                                int rendition, const ReferenceBlock* reference) {
  Scanner<T, kScale, 2> scanner(arguments, tile, arguments.reference<T>(frame),
                                arguments.distorted<T>(frame, rendition),
                                arguments.distorted_level(frame, rendition, arguments.next));
  const int count = DivideUp(tile.width, kSpan);
  RenditionTotals totals(arguments.gain_limit_count);
  for (int row = 0; row < tile.height; row += kRows, reference += count) {
    scanner.Down(row);
    RenditionBlock blocks[kBlocksAcross];
    FindVariances(scanner, count, blocks);
    FindCovariances(scanner, count, reference, blocks);
    ClearOutside(tile, row, blocks);
    AddRendition(arguments, reference, blocks, count, totals);
  }
  int64_t* sums = arguments.pair_sums(frame, rendition);
  AddToSum(sums[0], Total(totals.flat_sum));
  for (int limit = 0; limit < arguments.gain_limit_count; ++limit) {
    AddToSum(sums[1 + limit], Total(totals.num_log[limit]));
  }
}

template <typename T, int kScale>
void ScanTile(const Arguments& arguments, Task task) {
  const int left = task.x * kTileWidth;
  const int top = task.y * kTileHeight;
  const Tile tile = {left, top, Min(kTileWidth, arguments.level.width - left),
                     Min(kTileHeight, arguments.level.height - top)};
  ReferenceBlock blocks[kTileHeight / kRows * kBlocksAcross];
  ScanReference<T, kScale>(arguments, tile, task.z, blocks);
  for (int rendition = 0; rendition < arguments.batch.renditions; ++rendition) {
    ScanRendition<T, kScale>(arguments, tile, task.z, rendition, blocks);
  }
}

void ScanAnyTile(const Arguments& arguments, Task task) {
  constexpr std::array kDeep = {ScanTile<uint16_t, 0>, ScanTile<uint16_t, 1>, ScanTile<uint16_t, 2>,
                                ScanTile<uint16_t, 3>};
  (arguments.depth == 8 ? ScanTile<uint8_t, 0> : kDeep[arguments.scale])(arguments, task);
}

void Scale(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<ScanAnyTile>(
      kKernels[arguments.scale],
      {DivideUp(arguments.level.width, kTileWidth), DivideUp(arguments.level.height, kTileHeight),
       arguments.batch.frames},
      arguments);
}

}  // namespace
}  // namespace vmafd::vif::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::vif {

HWY_EXPORT(Scale);

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Scale)(launcher, arguments);
}

}  // namespace vmafd::vif
#endif
