// VIF's filters on the CPU. Included once for each instruction set.
//
// Every filtered value is cut into 16-bit parts and centred, so that one instruction multiplies and
// adds two taps. Each load of such a pair serves two neighbouring outputs. So a vector of 16-bit
// samples gives two vectors of sums, one of its even and one of its odd columns.

#if defined(VMAFD_KERNELS_VIF_VIF_FILTERS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_VIF_VIF_FILTERS_INL_H_
#undef VMAFD_KERNELS_VIF_VIF_FILTERS_INL_H_
#else
#define VMAFD_KERNELS_VIF_VIF_FILTERS_INL_H_
#endif

#include <array>

#include "kernels/common/row_vectors-inl.h"
#include "kernels/vif/vif_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::vif::HWY_NAMESPACE {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// Samples in a vector.
inline constexpr int kSpan = 2 * kLanes;
inline constexpr int kTileWidth = 320;
inline constexpr int kTileHeight = 120;
// Rows that are filtered together. Their sums are enough to hide a multiplication's latency.
inline constexpr int kRows = 4;

// The sums of four lines, each at the even places and then at the odd ones.
inline constexpr int kSums = 2 * kRows;
using Sums = std::array<I32, kSums>;

// Centring a number flips its top bit. Taps sum to 2^16, so centred samples give a centred sum.
inline constexpr uint32_t kTopBit = 0x80000000u;

HWY_INLINE I16 Centred(U16 values) {
  return hn::BitCast(kI16, hn::Xor(values, hn::Set(kU16, 0x8000)));
}

HWY_INLINE I32 ShiftDown(I32 values, int bits) {
  return hn::BitCast(kI32, hn::ShiftRightSame(hn::BitCast(kU32, values), bits));
}

// Pairs of samples must start at even places, so the least radius is 2.
constexpr int EvenRadius(int scale) { return Max(Radius(scale), 2); }

// The pairs of centred samples that a filter reads. `load(j, line)` gives the one that lies
// 2j - radius from a line's even place. With kRuns = 2, a line also has a second pair of places
// after the first.
template <int kLineCount, int kRunCount, typename Load>
struct Lines {
  static constexpr int kLines = kLineCount;
  static constexpr int kRuns = kRunCount;

  Load load;
};

template <int kLines, int kRuns, typename Load>
HWY_INLINE Lines<kLines, kRuns, Load> LinesOf(Load load) {
  return {load};
}

// One scale's filter. Its sums are by line, then by place.
template <int kScale>
class Filter {
 public:
  HWY_INLINE Filter() {
    // From one place before the filter to one after it. GCC would not fold calls of Tap.
    static constexpr auto kTaps = [] {
      std::array<int, 2 * kRadius + 3> taps{};
      for (int i = 0; i < std::ssize(taps); ++i) taps[i] = Tap(kScale, i - kRadius - 1) / kPasses;
      return taps;
    }();
    HWY_UNROLL(18)
    for (int i = 0; i < 2 * kRadius + 2; ++i) {
      weights_[i] = WeightPair(kTaps[i], kTaps[i + 1]);
      // GCC would otherwise make them anew for each use.
      KeepInRegister(weights_[i]);
    }
  }

  // `start` plus the filtered lines, modulo 2^32. With kStep = 2, only the even places are
  // filtered.
  template <int kStep = 1, typename Source>
  HWY_INLINE Sums Of(Source source, uint32_t start) const {
    Sums sums;
    HWY_UNROLL(8)
    for (I32& sum : sums) sum = hn::BitCast(kI32, hn::Set(kU32, start));
    AddTo<kStep>(sums, source);
    return sums;
  }

  // Filters 32-bit values, given as halves, and rounds 16 bits away. The result is centred.
  template <typename Source>
  HWY_INLINE Sums OfHalves(Source low, Source high) const {
    Sums sums = Of(low, kTopBit + (1u << 15));
    HWY_UNROLL(8)
    for (I32& sum : sums) sum = ShiftDown(sum, 16);
    AddTo<1>(sums, high);
    return sums;
  }

  // The same for 1 to 16 bits.
  template <typename Source>
  HWY_INLINE Sums OfHalves(Source low, Source high, int shift) const {
    Sums sums = Of(low, kTopBit + (1u << (shift - 1)));
    const Sums upper = Of(high, kTopBit + (kTopBit >> (16 - shift)));
    HWY_UNROLL(8)
    for (int i = 0; i < kSums; ++i)
      sums[i] = hn::Add(ShiftDown(sums[i], shift), hn::ShiftLeftSame(upper[i], 16 - shift));
    return sums;
  }

 private:
  static constexpr int kRadius = EvenRadius(kScale);
  // The centre tap of scale 3 is beyond 16 signed bits, but all its taps are even.
  static constexpr int kPasses = kScale == 3 ? 2 : 1;

  template <int kStep, typename Source>
  HWY_INLINE void AddTo(Sums& sums, Source source) const {
    constexpr int kPlaces = 2 * Source::kRuns;
    HWY_UNROLL(10)
    for (int step = 0; step < kPasses * (kRadius + Source::kRuns); ++step) {
      const int j = step / kPasses;
      HWY_UNROLL(4)
      for (int line = 0; line < Source::kLines; ++line) {
        I16 pair = source.load(j, line);
        // GCC would otherwise load it again, regroup the additions, and hold all products at once.
        KeepInRegister(pair);
        HWY_UNROLL(4)
        for (int place = 0; place < kPlaces; place += kStep) {
          const int weight = 2 * j + 1 - place;
          if (weight < 0 || weight >= std::ssize(weights_)) continue;
          I32& sum = sums[kPlaces * line + place];
          sum = AddPairProducts(sum, pair, weights_[weight]);
          KeepInRegister(sum);
        }
      }
    }
  }

  I16 weights_[2 * kRadius + 2];
};

struct Tile {
  int left;
  int top;
  int width;
  int height;
};

// The vertical pass over a picture y and kProducts products with it: y * y, then x * y. It goes
// down a tile kRows at a time, and also writes y's next scale.
template <typename T, int kScale, int kProducts>
class Scanner {
 public:
  Scanner(const Arguments& arguments, const Tile& tile, const T* x, const T* y, uint16_t* next)
      : arguments_(arguments),
        tile_(tile),
        spans_(tile.left - kRadius, DivideUp(tile.width, kSpan) * kSpan + 2 * kRadius, 0,
               arguments.level.width, [&](int i) { return Reflect(i, arguments.level.width); }),
        x_(x),
        y_(y),
        next_(next) {
    for (int pair = 0; pair < kRadius; ++pair) Fill(pair);
  }

  // Filters the rows from `row` of the tile on. Rows come in order.
  void Down(int row) {
    Fill(row / 2 + kRadius);
    Fill(row / 2 + kRadius + 1);
    Window window;
    for (int j = 0; j < kPairs; ++j) window[j] = ring_[(row / 2 + j) % kPairs];
    FilterDown(window);
    if constexpr (kScale + 1 < kScales) WriteNext(window, (tile_.top + row) / 2);
  }

  // The horizontal pass for the span at `column` of the tile. Its lines are the rows.
  HWY_INLINE Sums Means(const Filter<kScale>& filter, int column) const {
    return filter.Of(Across(0, column), kTopBit);
  }
  HWY_INLINE Sums CentredProductMeans(const Filter<kScale>& filter, int product, int column) const {
    return filter.OfHalves(Across(1 + 2 * product, column), Across(2 + 2 * product, column));
  }

 private:
  static constexpr int kRadius = EvenRadius(kScale);
  // Pairs of rows that kRows of results depend on.
  static constexpr int kPairs = kRadius + kRows / 2;
  // Vectors in a row of a tile with its halo.
  static constexpr int kMostSpans = DivideUp(kTileWidth + 2 * kRadius, kSpan);

  // One vector's width of two rows, as pairs of rows in its even and in its odd columns. The planes
  // are y, then each product's low and, for deep samples, high half.
  struct Span {
    I16 planes[1 + kProducts * sizeof(T)][2];
  };
  using Window = std::array<const Span*, kPairs>;

  int depth() const { return sizeof(T) == 1 ? 8 : (kScale == 0 ? arguments_.depth : 16); }

  // The lines of the vertical pass are the even and the odd columns. Its places are rows.
  static HWY_INLINE auto Downwards(const Window& window, int plane, int span, int skipped = 0) {
    return LinesOf<2, 2>([&window, plane, span, skipped](int j, int line) {
      return window[skipped + j][span].planes[plane][line];
    });
  }

  HWY_INLINE auto Across(int plane, int column) const {
    return LinesOf<kRows, 1>(
        [=, this](int j, int r) { return hn::LoadU(kI16, &lines_[plane][r][column + 2 * j]); });
  }

  // What rounds the sums of y, and centres what Narrowed leaves of them.
  uint32_t NarrowingStart() const { return kTopBit + (1u << (depth() - 1)) + (0x8000u << depth()); }

  HWY_INLINE I16 Narrowed(const Sums& sums, int row) const {
    return hn::OddEven(hn::BitCast(kI16, hn::ShiftLeftSame(sums[kRows + row], 16 - depth())),
                       hn::BitCast(kI16, ShiftDown(sums[row], depth())));
  }

  HWY_NOINLINE void FilterDown(const Window window) {
    const Filter<kScale> filter;
    const int spans = spans_.count();
    for (int span = 0; span < spans; ++span) {
      const Sums sums = filter.Of(Downwards(window, 0, span), NarrowingStart());
      HWY_UNROLL(4)
      for (int r = 0; r < kRows; ++r)
        hn::Store(Narrowed(sums, r), kI16, &lines_[0][r][span * kSpan]);
    }
    for (int product = 0; product < kProducts; ++product) {
      for (int span = 0; span < spans; ++span) {
        const int plane = 1 + product * sizeof(T);
        const auto low = Downwards(window, plane, span);
        const auto high = Downwards(window, plane + 1, span);
        if constexpr (sizeof(T) == 1) {
          StoreHalves(filter.Of(low, 0), product, span);
        } else if constexpr (kScale == 0) {
          StoreHalves(filter.OfHalves(low, high, 2 * (depth() - 8)), product, span);
        } else {
          StoreHalves(filter.OfHalves(low, high), product, span);
        }
      }
    }
  }

  HWY_INLINE void StoreHalves(const Sums& centred, int product, int span) {
    HWY_UNROLL(4)
    for (int r = 0; r < kRows; ++r) {
      const U16 even = hn::BitCast(kU16, centred[r]);
      const U16 odd = hn::BitCast(kU16, centred[kRows + r]);
      hn::Store(Centred(hn::InterleaveEven(kU16, even, odd)), kI16,
                &lines_[1 + 2 * product][r][span * kSpan]);
      hn::Store(hn::BitCast(kI16, hn::InterleaveOdd(kU16, even, odd)), kI16,
                &lines_[2 + 2 * product][r][span * kSpan]);
    }
  }

  HWY_NOINLINE void Fill(int pair) {
    const Level level = arguments_.level;
    const int row = tile_.top - kRadius + 2 * pair;
    const size_t upper = static_cast<size_t>(Reflect(row, level.height)) * level.pitch;
    const size_t lower = static_cast<size_t>(Reflect(row + 1, level.height)) * level.pitch;
    const T* const pictures[2] = {y_, x_};
    // The hardware does not foresee a tile's next rows.
    const size_t ahead =
        static_cast<size_t>(Clamp(row + kRows, 0, level.height - 2)) * level.pitch +
        Max(tile_.left - kRadius, 0);
    Span* out = ring_[pair % kPairs];
    spans_.ForEach([&](int span, auto load) HWY_ATTR {
      U16 factors[kProducts][2];
      HWY_UNROLL(2)
      for (int i = 0; i < kProducts; ++i) {
        for (int r = 0; r < 2; ++r) Prefetch(pictures[i], ahead + r * level.pitch + span * kSpan);
        const U16 first = load(pictures[i] + upper);
        const U16 second = load(pictures[i] + lower);
        factors[i][0] = hn::InterleaveEven(kU16, first, second);
        factors[i][1] = hn::InterleaveOdd(kU16, first, second);
      }
      HWY_UNROLL(2)
      for (int parity = 0; parity < 2; ++parity) {
        const U16 y = factors[0][parity];
        out[span].planes[0][parity] = Centred(y);
        HWY_UNROLL(2)
        for (int product = 0; product < kProducts; ++product) {
          const int plane = 1 + product * sizeof(T);
          out[span].planes[plane][parity] = Centred(hn::Mul(y, factors[product][parity]));
          if constexpr (sizeof(T) == 2) {
            out[span].planes[plane + 1][parity] = Centred(hn::MulHigh(y, factors[product][parity]));
          }
        }
      }
    });
  }

  // Two rows from `row` of the next scale on. It has the even places alone.
  HWY_NOINLINE void WriteNext(const Window window, int row) {
    constexpr int kInset = kRadius - EvenRadius(kScale + 1);
    const Filter<kScale + 1> filter;
    const Level next = arguments_.next;
    const int rows = Min(2, next.height - row);
    if (rows <= 0) return;
    // The pitch leaves room for a whole last vector.
    uint16_t* out = next_ + static_cast<size_t>(row) * next.pitch + tile_.left / 2;
    for (int r = 2; r < Min(4, next.height - row); ++r)
      PrefetchRow(out + r * next.pitch, tile_.width / 2);
    HWY_ALIGN int16_t lines[2][kMostSpans * kSpan];
    for (int span = 0, spans = spans_.count(); span < spans; ++span) {
      const Sums sums =
          filter.template Of<2>(Downwards(window, 0, span, kInset / 2), NarrowingStart());
      HWY_UNROLL(2)
      for (int r = 0; r < 2; ++r) hn::Store(Narrowed(sums, 2 * r), kI16, &lines[r][span * kSpan]);
    }
    const int width = tile_.width / 2;
    for (int column = 0; column < width; column += kLanes) {
      const Sums sums =
          filter.template Of<2>(LinesOf<2, 1>([&](int j, int line) HWY_ATTR {
                                  return hn::LoadU(kI16, &lines[line][2 * (column + j) + kInset]);
                                }),
                                kTopBit + (1u << 15));
      const U16 both = hn::ConcatOdd(kU16, hn::BitCast(kU16, sums[2]), hn::BitCast(kU16, sums[0]));
      const hn::Half<decltype(kU16)> half;
      hn::StoreU(hn::LowerHalf(half, both), half, out + column);
      if (rows == 2) hn::StoreU(hn::UpperHalf(half, both), half, out + next.pitch + column);
    }
  }

  const Arguments& arguments_;
  const Tile tile_;
  const RowVectors<TagU16, kMostSpans * kSpan> spans_;
  const T* const x_;
  const T* const y_;
  uint16_t* const next_;
  Span ring_[kPairs][kMostSpans];
  // The vertical pass's results: y, then each product's low and high half.
  HWY_ALIGN int16_t lines_[1 + 2 * kProducts][kRows][kMostSpans * kSpan];
};

}  // namespace vmafd::vif::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
