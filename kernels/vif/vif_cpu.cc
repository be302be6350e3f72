// VIF on the CPU. A task takes one tile of one scale through both passes, the statistic and the
// next scale, first for the reference and then for each rendition.
//
// Every filtered value is cut into 16-bit parts and centred, so that one instruction multiplies and
// adds two taps. Each load of such a pair serves two neighbouring outputs. So a vector of 16-bit
// samples gives two vectors of sums, one of its even and one of its odd columns.

#include "kernels/vif/vif_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vif/vif_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/vif/vif_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::vif::HWY_NAMESPACE {
namespace {

// Samples in a vector.
constexpr int kSpan = 2 * kLanes;
constexpr int kTileWidth = 192;
constexpr int kTileHeight = 96;
// Vectors in a row of a tile with its halo.
constexpr int kMaxSpans = DivideUp(kTileWidth + 16, kSpan);

// Pairs of samples must start at even places, so the least radius is 2.
constexpr int EvenRadius(int scale) { return Max(Radius(scale), 2); }

// The sums at an even place and at the odd one after it.
struct Neighbours {
  I32 at[2];
};

// Filters two lines, adding `start`. `load(j, line)` gives the pair of centred samples that lies
// 2j - radius from the even place.
template <int kScale, typename Load>
HWY_INLINE void Filter(Load load, uint32_t start, Neighbours (&sums)[2]) {
  // The centre tap of scale 3 is beyond 16 signed bits, but all its taps are even.
  constexpr int kHalved = kScale == 3;
  constexpr int kRadius = EvenRadius(kScale);
  // From one place before the filter to one after it. GCC would not fold calls of Tap.
  static constexpr auto kTaps = [] {
    std::array<int, 2 * kRadius + 3> taps{};
    for (int i = 0; i < std::ssize(taps); ++i) taps[i] = Tap(kScale, i - kRadius - 1) >> kHalved;
    return taps;
  }();
  const I32 uncentred = hn::BitCast(kI32, hn::Set(kU32, start + 0x80000000u));
  HWY_UNROLL(2)
  for (Neighbours& line : sums) line.at[0] = line.at[1] = kHalved ? hn::Zero(kI32) : uncentred;
  HWY_UNROLL(9)
  for (int j = 0; j <= kRadius; ++j) {
    const I16 even = WeightPair(kTaps[2 * j + 1], kTaps[2 * j + 2]);
    const I16 odd = WeightPair(kTaps[2 * j], kTaps[2 * j + 1]);
    HWY_UNROLL(2)
    for (int line = 0; line < 2; ++line) {
      const I16 pair = load(j, line);
      sums[line].at[0] = AddPairProducts(sums[line].at[0], pair, even);
      sums[line].at[1] = AddPairProducts(sums[line].at[1], pair, odd);
    }
    // GCC would otherwise regroup the additions, and hold all products at once.
    HWY_UNROLL(2)
    for (Neighbours& line : sums) {
      KeepInRegister(line.at[0]);
      KeepInRegister(line.at[1]);
    }
  }
  if constexpr (kHalved) {
    HWY_UNROLL(2)
    for (Neighbours& line : sums) {
      HWY_UNROLL(2)
      for (I32& sum : line.at) sum = hn::Add(hn::Add(sum, sum), uncentred);
    }
  }
}

HWY_INLINE I16 Centred(U16 values) {
  return hn::BitCast(kI16, hn::Xor(values, hn::Set(kU16, 0x8000)));
}

HWY_INLINE I32 ShiftDown(I32 values, int bits) {
  return hn::BitCast(kI32, hn::ShiftRightSame(hn::BitCast(kU32, values), bits));
}

HWY_INLINE I32 Centrals(I32 product_mean, I32 mean_a, I32 mean_b) {
  return hn::Sub(product_mean, MulShift<32>(hn::BitCast(kU32, mean_a), hn::BitCast(kU32, mean_b)));
}

struct Tile {
  int left;
  int top;
  int width;
  int height;
};

// Filters a picture y and kProducts products with it: y * y, then x * y. It goes down the tile two
// rows at a time.
template <typename T, int kScale, int kProducts>
class Scanner {
 public:
  Scanner(const Arguments& arguments, const Tile& tile, const T* x, const T* y, uint16_t* next)
      : arguments_(arguments),
        tile_(tile),
        spans_(DivideUp(DivideUp(tile.width, kSpan) * kSpan + 2 * kRadius, kSpan)),
        x_(x),
        y_(y),
        next_(next) {
    for (int pair = 0; pair < kRadius; ++pair) Fill(pair);
  }

  // Runs the vertical pass for `row` of the tile and the one below. Rows come in order.
  void Down(int row) {
    Fill(row / 2 + kRadius);
    const Span* window[kRadius + 1];
    for (int j = 0; j <= kRadius; ++j) window[j] = ring_[(row / 2 + j) % (kRadius + 1)];
    const int depth = sizeof(T) == 1 ? 8 : (kScale == 0 ? arguments_.depth : 16);
    for (int span = 0; span < spans_; ++span) {
      const auto source = [&](int plane, int skipped = 0) {
        return [&, plane, skipped](int j, int parity) {
          return window[j + skipped][span].planes[plane][parity];
        };
      };
      Neighbours sums[2];
      Filter<kScale>(source(0), 1u << (depth - 1), sums);
      HWY_UNROLL(2)
      for (int r = 0; r < 2; ++r) StoreNarrowed(sums, r, depth, &lines_[0][r][span * kSpan]);
      if constexpr (kHasNext) {
        Filter<kScale + 1>(source(0, kNextInset / 2), 1u << (depth - 1), sums);
        StoreNarrowed(sums, 0, depth, &next_line_[span * kSpan]);
      }
      HWY_UNROLL(2)
      for (int product = 0; product < kProducts; ++product) {
        const int plane = 1 + product * sizeof(T);
        if constexpr (sizeof(T) == 1) {
          Filter<kScale>(source(plane), 0, sums);
        } else {
          FilterWide(source(plane), source(plane + 1), 2 * (depth - 8), sums);
        }
        HWY_UNROLL(2)
        for (int r = 0; r < 2; ++r) {
          const U16 even = hn::BitCast(kU16, sums[0].at[r]);
          const U16 odd = hn::BitCast(kU16, sums[1].at[r]);
          hn::Store(Centred(hn::InterleaveEven(kU16, even, odd)), kI16,
                    &lines_[1 + 2 * product][r][span * kSpan]);
          hn::Store(Centred(hn::InterleaveOdd(kU16, even, odd)), kI16,
                    &lines_[2 + 2 * product][r][span * kSpan]);
        }
      }
    }
    if constexpr (kHasNext) WriteNext((tile_.top + row) / 2);
  }

  // The horizontal pass for the span at `column` of the tile: both rows, even and odd columns.
  HWY_INLINE void Mean(int column, Neighbours (&sums)[2]) const {
    Filter<kScale>(Line(0, column), 0, sums);
  }
  HWY_INLINE void ProductMean(int product, int column, Neighbours (&sums)[2]) const {
    FilterWide(Line(1 + 2 * product, column), Line(2 + 2 * product, column), 16, sums);
  }

 private:
  static constexpr int kRadius = EvenRadius(kScale);
  static constexpr bool kHasNext = kScale + 1 < kScales;
  static constexpr int kNextInset = kRadius - EvenRadius(kScale + 1);

  // One vector's width of two rows, as pairs of rows in its even and in its odd columns. The planes
  // are y, then each product's low and, for deep samples, high half.
  struct Span {
    I16 planes[1 + kProducts * sizeof(T)][2];
  };

  template <typename Load>
  static HWY_INLINE void FilterWide(Load low, Load high, int shift, Neighbours (&sums)[2]) {
    Neighbours upper[2];
    Filter<kScale>(low, 1u << (shift - 1), sums);
    Filter<kScale>(high, 0, upper);
    HWY_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      I32& sum = sums[i / 2].at[i % 2];
      sum = hn::Add(ShiftDown(sum, shift), hn::ShiftLeftSame(upper[i / 2].at[i % 2], 16 - shift));
    }
  }

  static HWY_INLINE void StoreNarrowed(const Neighbours (&sums)[2], int r, int shift, int16_t* to) {
    const U16 even = hn::BitCast(kU16, ShiftDown(sums[0].at[r], shift));
    const U16 odd = hn::BitCast(kU16, hn::ShiftLeftSame(sums[1].at[r], 16 - shift));
    hn::Store(Centred(hn::OddEven(odd, even)), kI16, to);
  }

  HWY_INLINE auto Line(int plane, int column) const {
    return [=, this](int j, int r) { return hn::LoadU(kI16, &lines_[plane][r][column + 2 * j]); };
  }

  void Fill(int pair) {
    const Level& level = arguments_.level;
    const int row = tile_.top - kRadius + 2 * pair;
    const size_t upper = static_cast<size_t>(Reflect(row, level.height)) * level.pitch;
    const size_t lower = static_cast<size_t>(Reflect(row + 1, level.height)) * level.pitch;
    const int width = level.width;
    // The hardware does not foresee a tile's next rows.
    const size_t ahead =
        static_cast<size_t>(Clamp(row + 4, 0, level.height - 2)) * level.pitch + tile_.left;
    for (int r = 0; r < 2; ++r) PrefetchRow(y_ + ahead + r * level.pitch, tile_.width);
    Span* out = ring_[pair % (kRadius + 1)];
    for (int span = 0, column = tile_.left - kRadius; span < spans_; ++span, column += kSpan) {
      const auto load = [&](const T* plane, U16(&pairs)[2]) HWY_ATTR {
        const U16 first = LoadReflected(kU16, plane + upper, column, width);
        const U16 second = LoadReflected(kU16, plane + lower, column, width);
        pairs[0] = hn::InterleaveEven(kU16, first, second);
        pairs[1] = hn::InterleaveOdd(kU16, first, second);
      };
      U16 factors[kProducts][2];
      load(y_, factors[0]);
      if constexpr (kProducts == 2) load(x_, factors[1]);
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
    }
  }

  void WriteNext(int row) {
    const Level& next = arguments_.next;
    if (row >= next.height) return;
    // The pitch leaves room for a whole last vector.
    uint16_t* out = next_ + static_cast<size_t>(row) * next.pitch + tile_.left / 2;
    for (int column = 0; column < tile_.width / 2; column += kLanes) {
      Neighbours sums[2];
      Filter<kScale + 1>(
          [&](int j, int)
              HWY_ATTR { return hn::LoadU(kI16, &next_line_[2 * (column + j) + kNextInset]); },
          1u << 15, sums);
      const hn::Half<decltype(kU16)> half;
      hn::StoreU(hn::DemoteTo(half, ShiftDown(sums[0].at[0], 16)), half, out + column);
    }
  }

  const Arguments& arguments_;
  const Tile tile_;
  const int spans_;
  const T* const x_;
  const T* const y_;
  uint16_t* const next_;
  Span ring_[kRadius + 1][kMaxSpans];
  // Vertical results of two rows: y, then each product's low and high half.
  HWY_ALIGN int16_t lines_[1 + 2 * kProducts][2][kMaxSpans * kSpan];
  HWY_ALIGN int16_t next_line_[kMaxSpans * kSpan];
};

// The reference's half of the statistic for one span of two rows.
struct Moments {
  Neighbours mean[2];
  Neighbours variance[2];
};

template <typename T, int kScale>
void ScanReference(const Arguments& arguments, const Tile& tile, int frame, Moments* moments) {
  Scanner<T, kScale, 1> scanner(arguments, tile, nullptr, arguments.reference<T>(frame),
                                arguments.reference_level(frame, arguments.next));
  const Logs& logs = Logs::Get();
  const I32 noise = hn::Set(kI32, kNoise);
  const I32 even_columns = hn::ShiftLeft<1>(hn::Iota(kI32, 0));
  I32 den_log = hn::Zero(kI32);
  I32 textured_count = hn::Zero(kI32);
  for (int row = 0; row < tile.height; row += 2) {
    scanner.Down(row);
    for (int column = 0; column < tile.width; column += kSpan, ++moments) {
      Neighbours mean[2];
      Neighbours square[2];
      scanner.Mean(column, mean);
      scanner.ProductMean(0, column, square);
      HWY_UNROLL(4)
      for (int i = 0; i < 4; ++i) {
        const int r = i / 2;
        const int parity = i % 2;
        I32 a = Centrals(square[r].at[parity], mean[r].at[parity], mean[r].at[parity]);
        if (HWY_UNLIKELY(column + kSpan > tile.width || row + r >= tile.height)) {
          const int inside = row + r < tile.height ? tile.width - column - parity : 0;
          a = hn::IfThenElse(hn::Lt(even_columns, hn::Set(kI32, inside)), a,
                             hn::Set(kI32, kNoPixel));
        }
        moments->mean[r].at[parity] = mean[r].at[parity];
        moments->variance[r].at[parity] = a;
        const Mask32 textured = hn::Ge(a, noise);
        if (hn::AllFalse(kI32, textured)) continue;
        const I32 log = hn::Sub(logs.Of(hn::Add(a, noise)), hn::Set(kI32, kLogBias + kLogOfNoise));
        den_log = hn::Add(den_log, hn::IfThenElseZero(textured, log));
        textured_count = hn::Sub(textured_count, hn::VecFromMask(kI32, textured));
      }
    }
  }
  AddToSum(arguments.reference_sums(frame).den_log, Total(den_log));
  AddToSum(arguments.reference_sums(frame).flat_count,
           tile.width * tile.height - Total(textured_count));
}

// The correctly rounded quotient, by Newton and Markstein's steps where those are as fast as the
// divider.
HWY_INLINE F64 Quotients(F64 dividend, F64 divisor) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const F64 one = hn::Set(kF64, 1);
  F64 inverse = hn::ApproximateReciprocal(divisor);
  const F64 error = hn::NegMulAdd(divisor, inverse, one);
  inverse = hn::MulAdd(inverse, hn::MulAdd(error, error, error), inverse);
  inverse = hn::MulAdd(inverse, hn::NegMulAdd(divisor, inverse, one), inverse);
  const F64 quotient = hn::Mul(dividend, inverse);
  return hn::MulAdd(hn::NegMulAdd(divisor, quotient, dividend), inverse, quotient);
#else
  return hn::Div(dividend, divisor);
#endif
}

// The variances and the covariance of some pixels, of which at least one counts.
struct Pixels {
  I32 a;
  I32 b;
  I32 c;
};

// Adds the pixels' information to num_log under each gain limit. Each stage is a short loop of its
// own, so that the divisions and the logarithms of many vectors overlap.
HWY_INLINE void AddInformation(const Arguments& arguments, const Pixels* pixels, int count,
                               I32* num_log) {
  constexpr int kMost = 4 * kTileWidth / kSpan;
  Doubles gains[kMost];
  I32 noises[kMost];
  I32 noise_logs[kMost];
  I32 delivered[kMost];
  const Logs& logs = Logs::Get();
  for (int i = 0; i < count; ++i) {
    const Doubles a = ToDoubles(pixels[i].a);
    const Doubles b = ToDoubles(pixels[i].b);
    const Doubles c = ToDoubles(pixels[i].c);
    F64 residual[2];
    HWY_UNROLL(2)
    for (int half = 0; half < 2; ++half) {
      const F64 divisor = hn::Add(a.half[half], hn::Set(kF64, kEpsilon));
      // The divider takes one half while the multipliers take the other.
      gains[i].half[half] =
          half == 0 ? hn::Div(c.half[half], divisor) : Quotients(c.half[half], divisor);
      residual[half] = hn::Sub(b.half[half], hn::Mul(gains[i].half[half], c.half[half]));
    }
    noises[i] =
        hn::Add(hn::Max(Truncate(residual[0], residual[1]), hn::Zero(kI32)), hn::Set(kI32, kNoise));
  }
  for (int i = 0; i < count; ++i) noise_logs[i] = logs.Of(noises[i]);
  for (int limit = 0; limit < arguments.gain_limit_count; ++limit) {
    const F64 most = hn::Set(kF64, arguments.gain_limits()[limit].value);
    for (int i = 0; i < count; ++i) {
      Doubles signal = ToDoubles(pixels[i].a);
      HWY_UNROLL(2)
      for (int half = 0; half < 2; ++half) {
        const F64 gain = hn::Min(gains[i].half[half], most);
        signal.half[half] = hn::Mul(hn::Mul(gain, gain), signal.half[half]);
      }
      delivered[i] = hn::Add(Truncate(signal.half[0], signal.half[1]), noises[i]);
    }
    I32 sum = num_log[limit];
    for (int i = 0; i < count; ++i) {
      sum = hn::Add(sum, hn::Sub(logs.Of(delivered[i]), noise_logs[i]));
    }
    num_log[limit] = sum;
  }
}

template <typename T, int kScale>
void ScanRendition(const Arguments& arguments, const Tile& tile, int frame, int rendition,
                   const Moments* moments) {
  Scanner<T, kScale, 2> scanner(arguments, tile, arguments.reference<T>(frame),
                                arguments.distorted<T>(frame, rendition),
                                arguments.distorted_level(frame, rendition, arguments.next));
  const I32 zero = hn::Zero(kI32);
  U64 flat_sum = hn::Zero(kU64);
  I32 num_log[kMaxGainLimits];
  for (int limit = 0; limit < arguments.gain_limit_count; ++limit) num_log[limit] = zero;
  for (int row = 0; row < tile.height; row += 2) {
    scanner.Down(row);
    Pixels pixels[4 * kTileWidth / kSpan];
    int count = 0;
    for (int column = 0; column < tile.width; column += kSpan, ++moments) {
      Neighbours mean[2];
      Neighbours square[2];
      Neighbours product[2];
      scanner.Mean(column, mean);
      scanner.ProductMean(0, column, square);
      scanner.ProductMean(1, column, product);
      HWY_UNROLL(4)
      for (int i = 0; i < 4; ++i) {
        const auto of = [i](const Neighbours(&sums)[2]) HWY_ATTR { return sums[i / 2].at[i % 2]; };
        const I32 a = of(moments->variance);
        const I32 b = hn::Max(Centrals(of(square), of(mean), of(mean)), zero);
        const I32 c = Centrals(of(product), of(moments->mean), of(mean));
        const Mask32 textured = hn::Gt(a, hn::Set(kI32, kNoise - 1));
        const Mask32 flat = hn::AndNot(textured, hn::Gt(a, hn::Set(kI32, kNoPixel)));
        flat_sum = AddWidened(flat_sum, hn::IfThenElseZero(flat, b));
        // A covariance of 0 gives a gain of 0, and so no information.
        const Mask32 counts = hn::And(textured, hn::Gt(hn::Min(b, c), zero));
        pixels[count] = {a, b, hn::IfThenElseZero(counts, c)};
        count += !hn::AllFalse(kI32, counts);
      }
    }
    AddInformation(arguments, pixels, count, num_log);
  }
  int64_t* sums = arguments.pair_sums(frame, rendition);
  AddToSum(sums[0], Total(flat_sum));
  for (int limit = 0; limit < arguments.gain_limit_count; ++limit) {
    AddToSum(sums[1 + limit], Total(num_log[limit]));
  }
}

template <typename T, int kScale>
void ScanTile(const Arguments& arguments, Task task) {
  const int left = task.x * kTileWidth;
  const int top = task.y * kTileHeight;
  const Tile tile = {left, top, Min(kTileWidth, arguments.level.width - left),
                     Min(kTileHeight, arguments.level.height - top)};
  Moments moments[kTileHeight / 2 * kTileWidth / kSpan];
  ScanReference<T, kScale>(arguments, tile, task.z, moments);
  for (int rendition = 0; rendition < arguments.batch.renditions; ++rendition) {
    ScanRendition<T, kScale>(arguments, tile, task.z, rendition, moments);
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
