// ADM on the CPU: adm_math.h in vectors. A task streams the rows of one tile through every stage,
// so that all it holds stays in the first-level cache.

#include <algorithm>

#include "kernels/adm/adm_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/adm/adm_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/row_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::adm::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// With a neighbour on each side, a tile is a whole number of vectors.
constexpr int kTileWidth = 286;
// One row of a tile from its left neighbour on, with room for vectors that reach past its end.
struct HWY_ALIGN_MAX Line {
  int32_t at[kTileWidth + 2 + 48];

  HWY_INLINE I32 Load(int i) const { return hn::LoadU(kI32, at + i); }
  HWY_INLINE void Store(int i, I32 values) { hn::StoreU(values, kI32, at + i); }
};

struct Coefficients {
  Line approximation;
  Line detail[kBands];
};

// A wavelet filter over two pairs of 16-bit values.
HWY_INLINE I32 FilterPairs(bool high, I16 first, I16 second, int shift) {
  I32 sum = hn::Set(kI32, (1 << shift) >> 1);
  sum = AddPairProducts(sum, first, WeightPair(Tap(high, 0), Tap(high, 1)));
  sum = AddPairProducts(sum, second, WeightPair(Tap(high, 2), Tap(high, 3)));
  return hn::ShiftRightSame(sum, shift);
}

// Two 32-bit values in each lane, as the pair of their low halves, centred, and that of their high.
struct Halves {
  static HWY_INLINE Halves Of(I32 first, I32 second) {
    const I16 a = hn::BitCast(kI16, first);
    const I16 b = hn::BitCast(kI16, second);
    return {hn::Xor(hn::InterleaveEven(kI16, a, b), hn::Set(kI16, INT16_MIN)),
            hn::InterleaveOdd(kI16, a, b)};
  }

  I16 low;
  I16 high;
};

// A wavelet filter over two pairs of 32-bit values. The low halves' sum fits a lane. What their
// centring takes from it is a whole number after the shift, and the high halves need no rounding.
template <int kShift>
HWY_INLINE I32 FilterHalves(bool high, Halves first, Halves second) {
  static_assert(kShift == 15 || kShift == 16);
  constexpr int kLowTaps = Tap(false, 0) + Tap(false, 1) + Tap(false, 2) + Tap(false, 3);
  static_assert(kLowTaps % 2 == 0 &&
                Tap(true, 0) + Tap(true, 1) + Tap(true, 2) + Tap(true, 3) == 0);
  const I32 lower = FilterPairs(high, first.low, second.low, kShift);
  I32 upper = hn::Set(kI32, high ? 0 : kLowTaps / 2);
  upper = AddPairProducts(upper, first.high, WeightPair(Tap(high, 0), Tap(high, 1)));
  upper = AddPairProducts(upper, second.high, WeightPair(Tap(high, 2), Tap(high, 3)));
  return hn::Add(lower, hn::ShiftLeft<16 - kShift>(upper));
}

// The input columns of `count` coefficients from `column` on.
template <int kScale>
using Inputs =
    RowVectors<std::conditional_t<kScale <= 1, TagI16, TagI32>, 2 * (kTileWidth + 2 + 2 * kLanes)>;

template <int kScale>
Inputs<kScale> InputsOf(const Axis& x, int column, int count) {
  return {2 * column - 1, DivideUp(count + 1, kLanes) * 2 * kLanes, x.written.begin, x.written.end,
          [&x](int i) { return x.Input(i); }};
}

// Transforms `count` columns of one row.
template <typename T, int kScale>
void TransformRow(const Arguments& arguments, const T* plane, int row, const Inputs<kScale>& inputs,
                  int count, Coefficients& out) {
  const auto row_at = [&](int k) {
    return plane + static_cast<size_t>(arguments.geometry.y.Input(2 * row - 1 + k)) *
                       arguments.geometry.x.input_size;
  };
  const T* const rows[4] = {row_at(0), row_at(1), row_at(2), row_at(3)};
  // The hardware does not foresee a tile's next rows.
  const int first_column = Max(inputs.column(0), 0);
  const T* const ahead[2] = {row_at(4) + first_column, row_at(5) + first_column};
  // The vertical pass, low and high, of each coefficient's first and second input column. At scale
  // 0 the two fit one lane. Else they are Halves.
  Line lines[2][2];
  const auto store = [&](int i, bool high, I32 first, I32 second) HWY_ATTR {
    if constexpr (kScale == 0) {
      const I16 pairs =
          hn::InterleaveEven(kI16, hn::BitCast(kI16, first), hn::BitCast(kI16, second));
      lines[high][0].Store(i * kLanes, hn::BitCast(kI32, pairs));
    } else {
      const Halves halves = Halves::Of(first, second);
      lines[high][0].Store(i * kLanes, hn::BitCast(kI32, halves.low));
      lines[high][1].Store(i * kLanes, hn::BitCast(kI32, halves.high));
    }
  };
  // No coefficient that is used reads these.
  for (const bool high : {false, true})
    store(DivideUp(count, kLanes), high, hn::Zero(kI32), hn::Zero(kI32));
  if constexpr (kScale <= 1) {
    const int shift = VerticalShift(kScale, sizeof(T) == 1 ? 8 : arguments.depth);
    const I16 centre = hn::BitCast(kI16, hn::Set(kU16, (1 << shift) >> 1));
    inputs.ForEach([&](int i, auto load) HWY_ATTR {
      for (const T* next : ahead) Prefetch(next, 2 * kLanes * i);
      I16 in[4];
      HWY_UNROLL(4)
      for (int k = 0; k < 4; ++k) in[k] = hn::Sub(load(rows[k]), centre);
      HWY_UNROLL(2)
      for (int high = 0; high < 2; ++high) {
        store(i, high,
              FilterPairs(high, hn::InterleaveEven(kI16, in[0], in[1]),
                          hn::InterleaveEven(kI16, in[2], in[3]), shift),
              FilterPairs(high, hn::InterleaveOdd(kI16, in[0], in[1]),
                          hn::InterleaveOdd(kI16, in[2], in[3]), shift));
      }
    });
  } else {
    for (int i = 0; i < inputs.count(); i += 2) {
      I32 sums[2][2];
      HWY_UNROLL(2)
      for (int side = 0; side < 2; ++side) {
        for (const T* next : ahead) Prefetch(next, kLanes * (i + side));
        const auto load = [&](int k) HWY_ATTR { return inputs.Load(rows[k], i + side); };
        const Halves upper = Halves::Of(load(0), load(1));
        const Halves lower = Halves::Of(load(2), load(3));
        sums[0][side] = FilterHalves<16>(false, upper, lower);
        sums[1][side] = FilterHalves<16>(true, upper, lower);
      }
      HWY_UNROLL(2)
      for (int high = 0; high < 2; ++high) {
        store(i / 2, high, hn::ConcatEven(kI32, sums[high][1], sums[high][0]),
              hn::ConcatOdd(kI32, sums[high][1], sums[high][0]));
      }
    }
  }
  for (int i = 0; i < count; i += kLanes) {
    I32 bands[2][2];
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) {
      const auto pairs = [&](int half, int next) HWY_ATTR {
        return hn::BitCast(kI16, lines[k / 2][half].Load(i + next));
      };
      if constexpr (kScale == 0) {
        bands[k / 2][k % 2] = FilterPairs(k % 2, pairs(0, 0), pairs(0, 1), HorizontalShift(kScale));
      } else {
        bands[k / 2][k % 2] = FilterHalves<HorizontalShift(kScale)>(
            k % 2, {pairs(0, 0), pairs(1, 0)}, {pairs(0, 1), pairs(1, 1)});
      }
    }
    out.approximation.Store(i, bands[0][0]);
    out.detail[0].Store(i, bands[1][0]);
    out.detail[1].Store(i, bands[0][1]);
    out.detail[2].Store(i, bands[1][1]);
  }
}

template <typename Output>
void WriteApproximation(const Line& line, int count, Output* out) {
  const hn::Rebind<Output, TagI32> tag;
  const auto at = [&](int i) HWY_ATTR {
    if constexpr (sizeof(Output) == 2) {
      return hn::DemoteTo(tag, line.Load(1 + i));
    } else {
      return line.Load(1 + i);
    }
  };
  if (count < kLanes) return hn::StoreN(at(0), tag, out, count);
  for (int i = 0; i < count - kLanes; i += kLanes) hn::StoreU(at(i), tag, out + i);
  hn::StoreU(at(count - kLanes), tag, out + count - kLanes);
}

// SameDirection for each lane. Floats decide, unless they are too close to the boundary to tell.
HWY_INLINE Mask32 SameDirections(const Coefficients& o, const Coefficients& t, int i) {
  const auto dot = [i](const Coefficients& a, const Coefficients& b) HWY_ATTR {
    const auto product = [&](int band) HWY_ATTR {
      return hn::Mul(hn::ConvertTo(kF32, a.detail[band].Load(i)),
                     hn::ConvertTo(kF32, b.detail[band].Load(i)));
    };
    return hn::Add(product(0), product(1));
  };
  const F32 p = dot(o, t);
  const F32 bound = hn::Mul(hn::Mul(dot(o, o), hn::Set(kF32, kCosSquaredOfOneDegree)), dot(t, t));
  const F32 margin = hn::Sub(hn::Mul(p, hn::Abs(p)), bound);
  // The roundings on both sides come to less than 32 parts in 2^24.
  if (HWY_LIKELY(
          hn::AllFalse(kF32, hn::Lt(hn::Abs(margin), hn::Mul(bound, hn::Set(kF32, 0x1p-18f)))))) {
    return hn::RebindMask(kI32, hn::Ge(margin, hn::Zero(kF32)));
  }
  int32_t exact[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    exact[lane] = -SameDirection<int64_t>(o.detail[0].at[i + lane], o.detail[1].at[i + lane],
                                          t.detail[0].at[i + lane], t.detail[1].at[i + lane]);
  }
  return hn::MaskFromVec(hn::LoadU(kI32, exact));
}

// 2^30 / divisor rounded down, for divisors from 1 to 32768. Floats give an estimate within 64. Its
// remainder is then so small that a second division of floats cannot round past a whole number.
HWY_INLINE I32 Inverses(I32 divisors) {
  const F32 divisor = hn::ConvertTo(kF32, divisors);
  const I32 estimate = hn::ConvertInRangeTo(kI32, hn::Div(hn::Set(kF32, 0x1p30f), divisor));
  const I32 remainder = hn::Sub(hn::Set(kI32, 1 << 30), hn::Mul(estimate, divisors));
  return hn::Add(estimate, hn::FloorInt(hn::Div(hn::ConvertTo(kF32, remainder), divisor)));
}

template <int kShift>
HWY_INLINE I32 RoundShifts(I32 x) {
  return hn::ShiftRight<kShift>(hn::Add(x, hn::Set(kI32, 1 << (kShift - 1))));
}

// How many bits a size has beyond 15: the exponent of those, which a float holds exactly.
HWY_INLINE I32 ExcessBits(I32 size) {
  const I32 exponent =
      hn::ShiftRight<23>(hn::BitCast(kI32, hn::ConvertTo(kF32, hn::ShiftRight<15>(size))));
  return hn::Max(hn::Sub(exponent, hn::Set(kI32, 126)), hn::Zero(kI32));
}

// The inverse of each coefficient's size, and beyond scale 0 the bits that it dropped for that.
struct Inverted {
  Line inverse;
  Line excess;
};

template <int kScale>
void InvertRow(const Line& o, Range columns, Inverted& out) {
  const I32 one = hn::Set(kI32, 1);
  for (int i = columns.begin; i < columns.end; i += kLanes) {
    I32 size = hn::Abs(o.Load(i));
    if constexpr (kScale > 0) {
      const I32 excess = ExcessBits(size);
      out.excess.Store(i, excess);
      size = hn::Shr(hn::Add(size, hn::ShiftRight<1>(hn::Shl(one, excess))), excess);
    }
    out.inverse.Store(i, Inverses(hn::Max(size, one)));
  }
}

template <int kScale, bool kWholeLimit>
HWY_INLINE I32 RestoredParts(I32 o, I32 t, const Inverted& inverted, int i, Mask32 aligned,
                             const GainLimit& limit) {
  const I32 size = hn::Abs(o);
  const I32 along = hn::Max(hn::IfNegativeThenNegOrUndefIfZero(o, t), hn::Zero(kI32));
  const I32 inverse = inverted.inverse.Load(i);
  const I32 cap = hn::Set(kI32, 32768);
  I32 restored;
  if constexpr (kScale == 0) {
    const I32 product = hn::Mul(inverse, hn::Min(along, hn::Add(size, hn::Set(kI32, 1))));
    const U32 ratio =
        hn::ShiftRight<15>(hn::Add(hn::BitCast(kU32, product), hn::Set(kU32, 1 << 14)));
    restored = RoundShifts<15>(hn::Mul(hn::Min(hn::BitCast(kI32, ratio), cap), o));
  } else {
    const U32 capped = hn::Min(hn::BitCast(kU32, along), hn::BitCast(kU32, hn::Add(size, size)));
    const U32 scaled =
        hn::Shl(capped, hn::BitCast(kU32, hn::Sub(hn::Set(kI32, 16), inverted.excess.Load(i))));
    const I32 ratio = MulShift<31>(hn::BitCast(kU32, inverse), scaled);
    restored = MulShift<15>(hn::Min(ratio, cap), o);
  }
  if constexpr (kWholeLimit) {
    const U32 capped =
        hn::Min(hn::BitCast(kU32, hn::Abs(restored)), hn::Set(kU32, limit.whole.cap));
    const U32 gained =
        hn::Min(hn::Mul(capped, hn::Set(kU32, limit.whole.value)), hn::BitCast(kU32, along));
    return hn::IfThenElse(aligned, hn::IfNegativeThenNegOrUndefIfZero(o, hn::BitCast(kI32, gained)),
                          restored);
  }
  if (hn::AllFalse(kI32, aligned)) return restored;
  Doubles gained = ToDoubles(hn::Abs(restored));
  const Doubles most = ToDoubles(along);
  for (int half = 0; half < 2; ++half) {
    gained.half[half] =
        hn::Min(hn::Mul(gained.half[half], hn::Set(kF64, limit.value)), most.half[half]);
  }
  return hn::IfThenElse(
      aligned, hn::IfNegativeThenNegOrUndefIfZero(o, Truncate(gained.half[0], gained.half[1])),
      restored);
}

// Each step has a loop of its own, which is short enough for its long chains to overlap.
template <int kScale, bool kWholeLimit>
void RestoreRow(const Coefficients& o, const Coefficients& t, Range columns, GainLimit limit,
                Line (&restored)[kBands]) {
  Mask32 aligned[DivideUp(kTileWidth + 2, kLanes)];
  for (int i = columns.begin, k = 0; i < columns.end; i += kLanes, ++k)
    aligned[k] = SameDirections(o, t, i);
  for (int band = 0; band < kBands; ++band) {
    Inverted inverted;
    InvertRow<kScale>(o.detail[band], columns, inverted);
    for (int i = columns.begin, k = 0; i < columns.end; i += kLanes, ++k) {
      restored[band].Store(
          i, RestoredParts<kScale, kWholeLimit>(o.detail[band].Load(i), t.detail[band].Load(i),
                                                inverted, i, aligned[k], limit));
    }
  }
}

struct WeightedLanes {
  I32 signal;
  I32 neighbour;
  I32 centre;
};

template <int kScale>
HWY_INLINE WeightedLanes WeighLanes(I32 z, uint32_t multiplier, int band) {
  const I32 factor = hn::BitCast(kI32, hn::Set(kU32, multiplier));
  if constexpr (kScale == 0) {
    // RoundShifts<16> of a number that is scaled up to suit it also wraps the result to 16 bits.
    const I32 product = hn::Mul(z, factor);
    const I32 c =
        hn::Abs(band == kDiagonal ? hn::ShiftRight<17>(hn::Add(product, hn::Set(kI32, 65535)))
                                  : RoundShifts<16>(hn::Add(product, product)));
    static_assert(kCentreFactor0 == 2 * kNeighbourFactor0);
    const I32 share = hn::Mul(c, OpaqueFactor(kNeighbourFactor0 << 4));
    return {hn::Abs(product), RoundShifts<16>(share), RoundShifts<16>(hn::Add(share, share))};
  } else {
    I32 product = MulShift<28>(z, factor);
    // The multiplication read the multiplier as signed.
    if (multiplier >> 31 != 0) product = hn::Add(product, hn::ShiftLeft<4>(z));
    const U32 c = hn::BitCast(kU32, hn::Abs(product));
    return {hn::BitCast(kI32, c), MulShift<32>(c, hn::Set(kU32, kNeighbourFactor), INT32_MIN),
            MulShift<32>(c, hn::Set(kU32, kCentreFactor), INT32_MIN)};
  }
}

// One role of a row: a signal, and the masker that goes with it.
struct Masking {
  Line signal[kBands];
  Line neighbour;
  // What the centre has beyond its share of the 3x3 sum of `neighbour`.
  Line centre_extra;
};

template <int kScale, int kRoles>
void DecoupleRow(const Arguments& arguments, const Coefficients& o, const Coefficients& t,
                 Range columns, Masking (&out)[kRoles]) {
  const GainLimit gain_limit = arguments.variant.gain_limit;
  const uint32_t multipliers[kBands] = {arguments.multiplier(0), arguments.multiplier(1),
                                        arguments.multiplier(2)};
  Line restored[kBands];
  (gain_limit.whole.exists() ? RestoreRow<kScale, true>
                             : RestoreRow<kScale, false>)(o, t, columns, gain_limit, restored);
  for (int i = columns.begin; i < columns.end; i += kLanes) {
    I32 neighbours[2] = {hn::Zero(kI32), hn::Zero(kI32)};
    I32 centres[2] = {hn::Zero(kI32), hn::Zero(kI32)};
    HWY_UNROLL(3)
    for (int band = 0; band < kBands; ++band) {
      const I32 r = restored[band].Load(i);
      const WeightedLanes parts[2] = {
          WeighLanes<kScale>(r, multipliers[band], band),
          WeighLanes<kScale>(hn::Sub(t.detail[band].Load(i), r), multipliers[band], band)};
      HWY_UNROLL(2)
      for (int role = 0; role < kRoles; ++role) {
        out[role].signal[band].Store(i, parts[role].signal);
        neighbours[role] = hn::Add(neighbours[role], parts[1 - role].neighbour);
        centres[role] = hn::Add(centres[role], parts[1 - role].centre);
      }
    }
    HWY_UNROLL(2)
    for (int role = 0; role < kRoles; ++role) {
      out[role].neighbour.Store(i, neighbours[role]);
      out[role].centre_extra.Store(i, hn::Sub(centres[role], neighbours[role]));
    }
  }
}

// Adds RoundShift(square * x, shift) of every lane.
HWY_INLINE I64 AddCubes(I64 sum, I32 square, I32 x, int shift) {
  // AVX2 shifts only unsigned lanes of 64 bits. So the cubes are lifted, and their sum lowered
  // again.
  constexpr uint64_t kLift = uint64_t{1} << 63;
  const U64 start = hn::Set(kU64, kLift + ((uint64_t{1} << shift) >> 1));
  const auto rounded = [&](I64 cubes) HWY_ATTR {
    return hn::Shr(hn::Add(hn::BitCast(kU64, cubes), start), hn::Set(kU64, shift));
  };
  const U64 both = hn::Add(rounded(hn::MulEven(square, x)), rounded(hn::MulOdd(square, x)));
  return hn::Add(sum, hn::BitCast(kI64, hn::Sub(both, hn::Set(kU64, 2 * (kLift >> shift)))));
}

HWY_INLINE I32 FirstLanes(I32 values, int count) {
  return count >= kLanes ? values : hn::IfThenElseZero(hn::FirstN(kI32, count), values);
}

template <int kScale>
void AddMaskedRow(const Geometry& geometry, const Masking& above, const Masking& here,
                  const Masking& below, Range columns, int64_t* cells) {
  Line sums;
  for (int i = columns.begin - 1; i < columns.end + 1; i += kLanes) {
    sums.Store(i, hn::Add(hn::Add(above.neighbour.Load(i), below.neighbour.Load(i)),
                          here.neighbour.Load(i)));
  }
  // Most coefficients are masked wholly, so the others are gathered first.
  Line excesses[kBands];
  size_t counts[kBands] = {};
  const auto gather = [&](int i, Mask32 inside) HWY_ATTR {
    const I32 threshold = hn::Add(hn::Add(sums.Load(i - 1), sums.Load(i)),
                                  hn::Add(sums.Load(i + 1), here.centre_extra.Load(i)));
    HWY_UNROLL(3)
    for (int band = 0; band < kBands; ++band) {
      const I32 excess = hn::Sub(here.signal[band].Load(i),
                                 hn::ShiftLeftSame(threshold, ThresholdShift(kScale, band)));
      const Mask32 unmasked = hn::MaskedGt(inside, excess, hn::Zero(kI32));
      excesses[band].Store(counts[band], hn::Compress(excess, unmasked));
      counts[band] += hn::CountTrue(kI32, unmasked);
    }
  };
  int i = columns.begin;
  for (; i + kLanes <= columns.end; i += kLanes) gather(i, hn::SetMask(kI32, true));
  if (i < columns.end) gather(i, hn::FirstN(kI32, columns.end - i));
  const auto add = [&]<int kBand>() HWY_ATTR {
    const int count = static_cast<int>(counts[kBand]);
    I64 total = hn::Zero(kI64);
    for (int k = 0; k < count; k += kLanes) {
      const I32 x = FirstLanes(excesses[kBand].Load(k), count - k);
      total = AddCubes(total, MulShift<SquareShift(kScale, kBand)>(x, x), x,
                       geometry.cube_shift[kBand]);
    }
    cells[kBand] = Total(hn::BitCast(kU64, total));
  };
  add.template operator()<0>();
  add.template operator()<1>();
  add.template operator()<2>();
}

template <int kScale>
void AddReferenceRow(const Geometry& geometry, const Coefficients& o, Range columns,
                     int64_t* cells) {
  for (int band = 0; band < kBands; ++band) {
    I64 total = hn::Zero(kI64);
    for (int i = columns.begin; i < columns.end; i += kLanes) {
      const I32 u = FirstLanes(hn::Abs(o.detail[band].Load(i)), columns.end - i);
      if constexpr (kScale == 0) {
        const I32 square = hn::Mul(u, u);
        total = hn::Add(total, hn::Add(hn::MulEven(square, u), hn::MulOdd(square, u)));
      } else {
        const I32 square = MulShift<ReferenceSquareShift(kScale)>(u, u, 0);
        total =
            AddCubes(total, hn::Add(square, hn::Set(kI32, 1)), u, geometry.reference_cube_shift);
      }
    }
    cells[band] = Total(hn::BitCast(kU64, total));
  }
}

constexpr int kTallestTile = 128;

struct Launch {
  Arguments arguments;
  int tile_height;
};

template <typename T, int kScale, int kRoles>
void ScanTile(const Launch& launch, Task task) {
  const Arguments& arguments = launch.arguments;
  const Geometry& geometry = arguments.geometry;
  const Axis& x = geometry.x;
  const Axis& y = geometry.y;
  const int frame = task.z / arguments.batch.renditions;
  const int rendition = task.z % arguments.batch.renditions;
  const int left = x.needed.begin + task.x * kTileWidth;
  const int width = Min(kTileWidth, x.needed.end - left);
  const int top = y.needed.begin + task.y * launch.tile_height;
  const int bottom = Min(top + launch.tile_height, y.needed.end);
  // Places in a Line.
  const Range columns = {Max(x.scored.begin - left, 0) + 1, Min(x.scored.end - left, width) + 1};
  const Range rows = {Max(top, y.scored.begin), Min(bottom, y.scored.end)};
  const bool scores = columns.size() > 0 && rows.size() > 0;
  const Range ring = scores ? Range{rows.begin - 1, rows.end + 1} : Range{top, top};

  using Output = Approximation<kScale>;
  const T* planes[2] = {arguments.reference<T>(frame), arguments.distorted<T>(frame, rendition)};
  Output* outputs[2] = {arguments.reference_output<Output>(frame, rendition),
                        arguments.distorted_output<Output>(frame, rendition)};
  const Inputs<kScale> inputs = InputsOf<kScale>(x, left - 1, width + 2);
  Coefficients coefficients[2] = {};
  Masking maskings[3][kRoles];
  // These join the shared cells at the end, since an atomic addition waits for all that precedes
  // it.
  int64_t reference_cells[kTallestTile][kBands];
  int64_t pair_cells[kTallestTile][kRoles * kBands];
  // Each turn transforms `row` and scores the row above it.
  for (int row = Max(Min(top, ring.begin), 0); row < Max(bottom, ring.end); ++row) {
    for (int picture = 0; picture < 2 && row < y.size; ++picture) {
      if (outputs[picture] != nullptr && row + 1 < bottom)
        PrefetchRow(outputs[picture] + static_cast<size_t>(row + 1) * x.size + left, width);
      TransformRow<T, kScale>(arguments, planes[picture], row, inputs, width + 2,
                              coefficients[picture]);
      if (outputs[picture] != nullptr && row >= top && row < bottom) {
        WriteApproximation(coefficients[picture].approximation, width,
                           outputs[picture] + static_cast<size_t>(row) * x.size + left);
      }
    }
    if (!ring.contains(row)) continue;
    if (row < y.size) {
      DecoupleRow<kScale>(arguments, coefficients[0], coefficients[1],
                          {columns.begin - 1, columns.end + 1}, maskings[row % 3]);
      for (Masking& masking : maskings[row % 3]) {
        int32_t* neighbour = masking.neighbour.at;
        if (left == 0) neighbour[0] = neighbour[2];
        if (left + width == x.size) neighbour[width + 1] = neighbour[width];
      }
    }
    if (rows.contains(row) && arguments.leads(rendition)) {
      AddReferenceRow<kScale>(geometry, coefficients[0], columns, reference_cells[row - top]);
    }
    if (!rows.contains(row - 1)) continue;
    for (int role = 0; role < kRoles; ++role) {
      const auto at = [&](int i) -> const Masking& {
        return maskings[Mirror(i, y.size) % 3][role];
      };
      AddMaskedRow<kScale>(geometry, at(row - 2), at(row - 1), at(row), columns,
                           pair_cells[row - 1 - top] + role * kBands);
    }
  }
  for (int row = rows.begin; scores && row < rows.end; ++row) {
    for (int i = 0; i < kBands && arguments.leads(rendition); ++i)
      AddToSum(arguments.reference_cells(frame, row)[i], reference_cells[row - top][i]);
    for (int i = 0; i < kRoles * kBands; ++i)
      AddToSum(arguments.pair_cells(frame, rendition, row)[i], pair_cells[row - top][i]);
  }
}

template <int kRoles>
auto ScannerFor(const Arguments& arguments) {
  constexpr std::array kByScale = {ScanTile<uint16_t, 0, kRoles>, ScanTile<int16_t, 1, kRoles>,
                                   ScanTile<int32_t, 2, kRoles>, ScanTile<int32_t, 3, kRoles>};
  return arguments.scale == 0 && arguments.depth == 8 ? ScanTile<uint8_t, 0, kRoles>
                                                      : kByScale[arguments.scale];
}

void ScanAnyTile(const Launch& launch, Task task) {
  const Arguments& arguments = launch.arguments;
  (arguments.with_added ? ScannerFor<2>(arguments) : ScannerFor<1>(arguments))(launch, task);
}

void Scale(Launcher& launcher, const Arguments& arguments) {
  const int pairs = arguments.batch.frames * arguments.batch.renditions;
  const int rows = arguments.geometry.y.needed.size();
  const int across = DivideUp(arguments.geometry.x.needed.size(), kTileWidth);
  const int height = launcher.PieceLength(rows, across * pairs, 24, kTallestTile);
  launcher.LaunchCpu<ScanAnyTile>(kKernels[arguments.scale],
                                  {across, DivideUp(rows, height), pairs},
                                  Launch{arguments, height});
}

}  // namespace
}  // namespace vmafd::adm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::adm {
namespace {

void AddRows(const RowArguments& arguments, Task task) {
  for (int index = 0; index < arguments.sums(task.y); ++index) {
    const RowCells cells = arguments.Of(task.x, task.y, index);
    uint64_t sum = 0;
    for (int row = 0; row < cells.rows; ++row) sum += cells.Rounded(row);
    *cells.sum = static_cast<int64_t>(sum);
  }
}

}  // namespace

HWY_EXPORT(Scale);

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Scale)(launcher, arguments);
}

void AddRowsOnCpu(Launcher& launcher, const RowArguments& arguments) {
  launcher.LaunchCpu<AddRows>(kKernels[kScales],
                              {arguments.batch.frames, arguments.batch.renditions}, arguments);
}

}  // namespace vmafd::adm
#endif
