// Butteraugli's way from two pictures' bands to their distances, for both back ends.

#if defined(VMAFD_KERNELS_BUTTERAUGLI_DISTANCE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_BUTTERAUGLI_DISTANCE_INL_H_
#undef VMAFD_KERNELS_BUTTERAUGLI_DISTANCE_INL_H_
#else
#define VMAFD_KERNELS_BUTTERAUGLI_DISTANCE_INL_H_
#endif

#include "kernels/butteraugli/bands-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::butteraugli::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// How far `value` lies outside the span of the other two, with the sign of the way back.
VMAFD_LANES_INLINE Floats Stray(Floats value, Floats a, Floats b) {
  return Smaller(Larger(value, Smaller(a, b)), Larger(a, b)) - value;
}

// Errors that line up count more than scattered ones: the sum of the squared sums of 16 lines
// through a pixel. `centre` lies in a patch of that pitch.
template <bool kDense, int kPitch>
VMAFD_LANES_INLINE Floats LineErrors(const float* centre) {
  const Floats own = Read(centre);
  const auto pair = [centre](int i, int j) VMAFD_LANES_LAMBDA {
    return Read(centre + (j * kPitch + i)) + Read(centre - (j * kPitch + i));
  };
  Floats sum;
  if constexpr (kDense) {
    sum = Square(own + pair(1, 0) + pair(2, 0) + pair(3, 0) + pair(4, 0)) +
          Square(own + pair(0, 1) + pair(0, 2) + pair(0, 3) + pair(0, 4));
  } else {
    sum = Square(own + pair(2, 0) + pair(4, 0)) + Square(own + pair(0, 2) + pair(0, 4));
  }
  VMAFD_UNROLL
  for (int sign = 1; sign >= -1; sign -= 2) {
    const auto at = [&](int i, int j) VMAFD_LANES_LAMBDA { return pair(sign * i, j); };
    if constexpr (kDense) {
      const Floats diagonal = own + at(1, 1);
      sum = sum + Square(diagonal + at(2, 2) + at(3, 3)) + Square(diagonal + at(1, 2) + at(2, 3)) +
            Square(diagonal + at(2, 1) + at(3, 2)) +
            2.0f * (Square(own + at(0, 1) + at(1, 2) + at(1, 3) + at(1, 4)) +
                    Square(own + at(1, 0) + at(2, 1) + at(3, 1) + at(4, 1)));
    } else {
      const Floats steep = own + at(1, 2);
      const Floats flat = own + at(2, 1);
      sum = sum + Square(own + at(2, 2) + at(3, 3)) + Square(steep + at(1, 4)) +
            Square(steep + at(2, 3)) + Square(steep + at(2, 4)) + Square(flat + at(4, 1)) +
            Square(flat + at(3, 2)) + Square(flat + at(4, 2));
    }
  }
  return sum;
}

// From the three least activities around a pixel, its own and twice that among them.
VMAFD_LANES_INLINE Floats MaskAt(const FloatPlane& activity, int x, int y) {
  const Floats own = Read(activity.at(x, y));
  Floats least[3] = {own, 2.0f * own, 2.0f * own};
  VMAFD_UNROLL_ON_GPU
  for (int point = 0; point < 9; ++point) {
    const int column = x + 3 * (point % 3 - 1);
    const int row = y + 3 * (point / 3 - 1);
    if (point == 4 || row < 0 || row >= activity.height) continue;
    const auto is_inside =
        Both(Positions(column) > -1.0f, Positions(column) < static_cast<float>(activity.width));
    Floats value = Select(is_inside, activity.Bordered(column, row, RepeatEdge()), least[2]);
    VMAFD_UNROLL
    for (Floats& kept : least) {
      const Floats larger = Larger(kept, value);
      kept = Smaller(kept, value);
      value = larger;
    }
  }
  return 0.45f * least[0] + 0.3f * least[1] + 0.25f * least[2];
}

struct Distance {
  using Arguments = butteraugli::Arguments;
  using Errors = Patch<4, 4>;
  struct Memory {
    Errors errors;
    Patch<0> lines;
  };

  template <bool kDense>
  static VMAFD_LANES_INLINE void AddLines(const Tile& tile, const FloatPlane& reference,
                                          const FloatPlane& distorted, float gain, float bias,
                                          Memory& memory) {
    Errors::ForEachVector(tile, [&](int x, int y) VMAFD_LANES_LAMBDA {
      const Floats r = reference.Or0(x, y);
      const Floats d = distorted.Or0(x, y);
      const Floats error = (r - d) + 0.812403840f * Stray(d, 0.55f * r, 1.05f * r);
      Write(gain * error / (bias + 0.5f * (Absolute(r) + Absolute(d))),
            memory.errors.at(tile, x, y));
    });
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      float* const sum = memory.lines.at(tile, x, y);
      Write(Read(sum) + LineErrors<kDense, Errors::kPitch>(memory.errors.at(tile, x, y)), sum);
    });
  }

  static VMAFD_LANES_INLINE Floats Masked(const Slots& reference, const Slots& distorted,
                                          Floats lines, int x, int y) {
    const auto squared = [&](int slot) VMAFD_LANES_LAMBDA {
      return Square(reference.Get(slot, x, y) - distorted.Get(slot, x, y));
    };
    const auto overshoot = [&](int slot) VMAFD_LANES_LAMBDA {
      const Floats r = reference.Get(slot, x, y);
      return squared(slot) + Square(Stray(distorted.Get(slot, x, y), 0.4f * r, r));
    };
    const Floats fine = lines + 320.0f * overshoot(kHighBand) +
                        1.20652562f * overshoot(kHighBand + 1) + 2150.0f * squared(kMiddleBand) +
                        10.6195433f * squared(kMiddleBand + 1) +
                        16.2176043f * squared(kMiddleBand + 2) + 10.0f * squared(kSmoothActivity);
    const auto low = [&](int channel) VMAFD_LANES_LAMBDA {
      return reference.Get(kLowBand + channel, x, y) - distorted.Get(kLowBand + channel, x, y);
    };
    const Floats coarse = 29.2353798f * Square(low(0) * 33.8328372f) +
                          0.844626971f * Square(low(1) * 14.4582681f) +
                          0.703646628f * Square((low(2) - 0.362267052f * low(1)) * 49.8798465f);
    const Floats mask = MaskAt(reference[kSmoothActivity], x, y);
    const Floats u = 0.0709222406f * (1.0f + 2.54859448f / (0.451936922f * mask + 0.829591755f));
    const Floats v = 0.0709222406f * (1.0f + 0.505054525f / (3.87449419f * mask + 0.200255785f));
    return Root(fine * Square(u) + coarse * Square(v));
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory& memory) {
    const Slots reference(arguments, tile.frame, 0, arguments.level);
    const Slots distorted(arguments, tile.frame, 1, arguments.level);
    tile.ForEachVector([&](int x, int y)
                           VMAFD_LANES_LAMBDA { Write(All(0), memory.lines.at(tile, x, y)); });
    for (int channel = 0; channel < 2; ++channel) {
      const int slot = kHighestBand + channel;
      AddLines<true>(tile, reference[slot], distorted[slot],
                     channel == 0 ? 2.18636179f : 2.49965048f, channel == 0 ? 5 : 71.7800275f,
                     memory);
    }
    constexpr struct {
      int slot;
      float gain;
      float bias;
    } kSparse[] = {{kHighBand, 34086.25f, 8051.15833f},
                   {kHighBand + 1, 990398.188f, 4498534.45f},
                   {kMiddleBand, 4662043.5f, 1009002.71f},
                   {kMiddleBand + 1, 40359140.0f, 130262056.0f}};
    for (const auto& plane : kSparse)
      AddLines<false>(tile, reference[plane.slot], distorted[plane.slot], plane.gain, plane.bias,
                      memory);

    Floats peak = All(0);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Floats distance = Masked(reference, distorted, Read(memory.lines.at(tile, x, y)), x, y);
      if (arguments.level + 1 < arguments.level_count) {
        const FloatPlane half = Slots(arguments, tile.frame, 1, 1)[kDistances];
        const auto load = [&](int column) VMAFD_LANES_LAMBDA {
          return half.Bordered(column, y / 2, RepeatEdge());
        };
        distance = 0.85f * distance + 0.5f * AroundHalf(x, load).at;
      }
      distance = tile.Inside(x, distance);
      distorted.Set(kDistances, x, y, distance);
      peak = Larger(peak, distance);
    });
    if (arguments.level == 0)
      RaiseToLargest(arguments.batch.sums.pair<Sums>(tile.frame, arguments.rendition)->peak, peak);
  }
};

// Twelfth powers span too much for whole numbers, unless the distances are taken over their peak.
struct Norms {
  using Arguments = butteraugli::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    Sums* const sums = arguments.batch.sums.pair<Sums>(tile.frame, arguments.rendition);
    if (sums->peak == 0) return;
    const Floats peak = FromBits(AllInts(sums->peak));
    const FloatPlane distances = Slots(arguments, tile)[kDistances];
    WholeSum powers[3];
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      const Floats distance = Read(distances.at(x, y));
      if (arguments.with_map)
        Write(distance, reinterpret_cast<float*>(sums + 1) + (y * distances.pitch + x));
      // Less than this adds nothing, and its powers would be subnormal, which is slow.
      const Floats share = Larger(distance / peak, All(0x1p-14f));
      Floats power = share * share * share;
      VMAFD_UNROLL
      for (WholeSum& sum : powers) {
        sum.Add(power * (1 / kUnit));
        power = Square(Larger(power, All(0x1p-20f)));
      }
    });
    VMAFD_UNROLL
    for (int i = 0; i < 3; ++i) powers[i].AddTo(sums->powers[i]);
  }
};

inline void Analyse(Launcher& launcher, Arguments arguments) {
  // The first rendition's turn does the reference's work for all.
  const int pictures = arguments.rendition == 0 ? 2 : 1;
  const auto tiles = [&](int layers) {
    return Tiles{arguments.levels[arguments.level].size, arguments.batch.frames, layers};
  };
  arguments.level = 0;
  (arguments.pictures[0].planes[0].depth == 8
       ? LaunchTiles<Linear<uint8_t>>
       : LaunchTiles<Linear<uint16_t>>)(launcher, kKernels[kLinear], tiles(pictures), arguments);
  // The full size reads the half size's distances.
  for (int level = arguments.level_count - 1; level >= 0; --level) {
    arguments.level = level;
    if (level == 1) LaunchTiles<Halve>(launcher, kKernels[kHalve], tiles(pictures), arguments);
    LaunchTiles<Opsin>(launcher, kKernels[kOpsin], tiles(pictures), arguments);
    LaunchTiles<Low>(launcher, kKernels[kLow], tiles(pictures), arguments);
    LaunchTiles<Middle>(launcher, kKernels[kMiddle], tiles(pictures), arguments);
    LaunchTiles<High>(launcher, kKernels[kHigh], tiles(pictures), arguments);
    LaunchTiles<Activity>(launcher, kKernels[kActivity], tiles(pictures), arguments);
    LaunchTiles<Distance>(launcher, kKernels[kDistance], tiles(1), arguments);
  }
  LaunchTiles<Norms>(launcher, kKernels[kNorms], tiles(1), arguments);
}

}  // namespace vmafd::butteraugli::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
