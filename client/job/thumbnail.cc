#include "client/job/thumbnail.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "hwy/aligned_allocator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "client/job/thumbnail.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kColumns = kThumbnailColumns;
constexpr int kRows = kThumbnailRows;
constexpr int kLines = kThumbnailLines;
// How far ahead lines are prefetched.
constexpr int kBytesAhead = 8192;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kTotals;
constexpr int kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;
using Totals = hn::Vec<decltype(kTotals)>;

// Adds a line to the sums of its columns. The processor cannot foresee which lines are read, so it
// is asked for a `later` one meanwhile.
template <typename T, typename Sum>
HWY_INLINE void AddLine(const T* line, const T* later, int width, Sum* sums) {
  const hn::Repartition<Sum, decltype(kTotals)> wide;
  const hn::Rebind<T, decltype(wide)> narrow;
  constexpr int kVector = hn::MaxLanes(wide);
  int x = 0;
  for (; x + kVector <= width; x += kVector) {
    __builtin_prefetch(later + x);
    hn::StoreU(hn::LoadU(wide, sums + x) + hn::PromoteTo(wide, hn::LoadU(narrow, line + x)), wide,
               sums + x);
  }
  if (x == width) return;
  hn::StoreU(
      hn::LoadU(wide, sums + x) + hn::PromoteTo(wide, hn::LoadN(narrow, line + x, width - x)), wide,
      sums + x);
}

// The columns of the cells, of which each gives one or more pieces that are a vector wide.
template <typename Sum>
class Cells {
 public:
  explicit Cells(int width)
      : pieces_(((width + kColumns - 1) / kColumns + kVector - 1) / kVector),
        weights_(pieces_ * kColumns * kVector) {
    for (int cell = 0; cell < kColumns; ++cell) {
      lefts_[cell] = cell * width / kColumns;
      widths_[cell] = std::max((cell + 1) * width / kColumns - lefts_[cell], 1);
      for (int x = 0; x < widths_[cell]; x += kVector)
        std::fill_n(&weights_[x * kColumns + cell * kVector], std::min(widths_[cell] - x, kVector),
                    1);
    }
  }

  // How far TotalsFrom reads beyond the last column.
  int overreach() const { return pieces_ * kVector; }
  HWY_INLINE Totals WidthsFrom(int first) const { return hn::LoadU(kTotals, &widths_[first]); }

  // Of kLanes cells from `first` on.
  HWY_INLINE Totals TotalsFrom(int first, const Sum* sums) const {
    Totals totals = hn::Zero(kTotals);
    for (int piece = 0; piece < pieces_; ++piece) {
      totals += Spread<kLanes>(sums + piece * kVector, &lefts_[first],
                               &weights_[(piece * kColumns + first) * kVector]);
    }
    return totals;
  }

 private:
  static constexpr hn::Repartition<Sum, decltype(kTotals)> kSums{};
  static constexpr int kVector = hn::MaxLanes(kSums);

  // One piece of each of kCount cells, with each total spread over neighbouring lanes. So kLanes
  // cells have one lane each.
  template <int kCount>
  static HWY_INLINE Totals Spread(const Sum* sums, const int32_t* lefts, const Sum* weights) {
    if constexpr (kCount > 1) {
      constexpr int kHalf = kCount / 2;
      const Totals lower = Spread<kHalf>(sums, lefts, weights);
      const Totals upper = Spread<kHalf>(sums, lefts + kHalf, weights + kHalf * kVector);
      return hn::ConcatEven(kTotals, upper, lower) + hn::ConcatOdd(kTotals, upper, lower);
    } else if constexpr (sizeof(Sum) == 2) {
      return hn::WidenMulPairwiseAdd(kTotals, hn::LoadU(kSums, sums + *lefts),
                                     hn::LoadU(kSums, weights));
    } else {
      return hn::LoadU(kSums, sums + *lefts) * hn::LoadU(kSums, weights);
    }
  }

  const int pieces_;
  // By piece and then by cell: 1 for the cell's own columns, and 0 for those after them.
  hwy::AlignedVector<Sum> weights_;
  std::array<int32_t, kColumns> lefts_;
  std::array<int32_t, kColumns> widths_;
};

// A Sum holds kLines samples.
template <typename T, typename Sum>
void FindMeans(const Format& format, const uint8_t* luma, Thumbnail& means) {
  const auto [width, height] = format.size;
  const int lines = std::clamp(height / kRows, 1, kLines);
  const int unit =
      1 << ((format.depth > 8 && format.layout == Layout::kSemiPlanar ? 16 : format.depth) - 8);
  std::array<const T*, kRows * kLines> starts;
  for (int line = 0; line < kRows * lines; ++line) {
    const size_t y = (2 * line + 1) * height / (2 * kRows * lines);
    starts[line] = reinterpret_cast<const T*>(luma) + y * width;
  }
  const int ahead = 1 + kBytesAhead / (width * sizeof(T));
  const Cells<Sum> cells(width);
  hwy::AlignedVector<Sum> sums(width + cells.overreach());
  for (int row = 0; row < kRows; ++row) {
    std::ranges::fill(sums, 0);
    for (int line = row * lines; line < (row + 1) * lines; ++line)
      AddLine(starts[line], starts[std::min(line + ahead, kRows * lines - 1)], width, sums.data());
    for (int first = 0; first < kColumns; first += kLanes) {
      const Totals divisors = cells.WidthsFrom(first) * hn::Set(kTotals, unit * lines);
      hn::StoreU(hn::ConvertTo(kFloats, cells.TotalsFrom(first, sums.data())) /
                     hn::ConvertTo(kFloats, divisors),
                 kFloats, &means[row * kColumns + first]);
    }
  }
}

void FindAnyMeans(const Format& format, const uint8_t* luma, Thumbnail& means) {
  (format.depth == 8 ? FindMeans<uint8_t, int16_t> : FindMeans<uint16_t, int32_t>)(format, luma,
                                                                                   means);
}

// The mean of `term` over the cells, or as much of it as is `enough`. The order of the additions is
// the same for any width of vectors.
template <typename Term>
HWY_INLINE float MeanOf(Term term, float enough) {
  constexpr int kSums = 32;
  constexpr int kPart = kThumbnailCells / 9;
  Floats sums[kSums / kLanes];
  for (Floats& sum : sums) sum = hn::Zero(kFloats);
  float mean = 0;
  for (int part = 0; part < kThumbnailCells && mean < enough; part += kPart) {
    for (int i = part; i < part + kPart; i += kSums) {
      HWY_UNROLL(8)
      for (int j = 0; j < kSums / kLanes; ++j) sums[j] += term(i + j * kLanes);
    }
    if (enough == INFINITY && part + kPart < kThumbnailCells) continue;
    float lanes[kSums];
    HWY_UNROLL(8)
    for (int j = 0; j < kSums / kLanes; ++j) hn::StoreU(sums[j], kFloats, lanes + j * kLanes);
    mean = std::reduce(lanes, lanes + kSums) / kThumbnailCells;
  }
  return mean;
}

void TakeMeanAway(Thumbnail& cells) {
  const auto load = [&](int i) HWY_ATTR { return hn::LoadU(kFloats, &cells[i]); };
  const Floats mean = hn::Set(kFloats, MeanOf(load, INFINITY));
  for (int i = 0; i < kThumbnailCells; i += kLanes) hn::StoreU(load(i) - mean, kFloats, &cells[i]);
}

float MeanSquaredError(const Thumbnail& a, const Thumbnail& b, float enough) {
  return MeanOf(
      [&](int i) HWY_ATTR {
        const Floats error = hn::LoadU(kFloats, &a[i]) - hn::LoadU(kFloats, &b[i]);
        return error * error;
      },
      enough);
}

}  // namespace
}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd {

HWY_EXPORT(FindAnyMeans);
HWY_EXPORT(TakeMeanAway);
HWY_EXPORT(MeanSquaredError);

Thumbnail MakeThumbnail(const Format& format, std::span<const uint8_t> luma) {
  Thumbnail cells;
  HWY_DYNAMIC_DISPATCH(FindAnyMeans)(format, luma.data(), cells);
  HWY_DYNAMIC_DISPATCH(TakeMeanAway)(cells);
  return cells;
}

Thumbnail MakeThumbnail(std::span<const uint16_t> cells) {
  Thumbnail scaled;
  for (size_t i = 0; i < scaled.size(); ++i) scaled[i] = cells[i] / 256.0f;
  HWY_DYNAMIC_DISPATCH(TakeMeanAway)(scaled);
  return scaled;
}

uint32_t MakeDigest(const Format& format, std::span<const uint8_t> samples) {
  uint32_t digest = 0;
  for (uint32_t i = 0; i < samples.size() / format.sample_bytes(); ++i)
    digest += DigestWeight(i) *
              (format.depth == 8 ? samples[i] : samples[2 * i] | samples[2 * i + 1] << 8);
  return digest;
}

float SquaredError(const Thumbnail& a, const Thumbnail& b, float enough) {
  return HWY_DYNAMIC_DISPATCH(MeanSquaredError)(a, b, enough);
}

}  // namespace vmafd
#endif
