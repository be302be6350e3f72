// Butteraugli's way from one picture's samples to its bands and its activity, for both back ends.
// Layer 0 is the distorted picture. Layer 1, the reference, runs only in the first rendition's
// turn.

#if defined(VMAFD_KERNELS_BUTTERAUGLI_BANDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_BUTTERAUGLI_BANDS_INL_H_
#undef VMAFD_KERNELS_BUTTERAUGLI_BANDS_INL_H_
#else
#define VMAFD_KERNELS_BUTTERAUGLI_BANDS_INL_H_
#endif

#include "kernels/butteraugli/butteraugli_kernels.h"
#include "kernels/common/tiles-inl.h"
#include "kernels/planes/colours-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::butteraugli::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// The planes of one picture at one size.
class Slots {
 public:
  VMAFD_LANES_INLINE Slots(const Arguments& arguments, int frame, int picture, int level)
      : level_(arguments.levels[level]),
        area_(static_cast<size_t>(level_.pitch) * level_.size.height),
        first_(reinterpret_cast<float*>(arguments.batch.scratch.reference<uint8_t>(frame) +
                                        level_.offset) +
               picture * kSlots * area_) {}
  VMAFD_LANES_INLINE Slots(const Arguments& arguments, const Tile& tile)
      : Slots(arguments, tile.frame, 1 - tile.layer, arguments.level) {}

  VMAFD_LANES_INLINE FloatPlane operator[](int slot) const {
    return {first_ + slot * area_, level_.size.width, level_.size.height, level_.pitch};
  }
  VMAFD_LANES_INLINE Floats Get(int slot, int x, int y) const {
    return Read((*this)[slot].at(x, y));
  }
  VMAFD_LANES_INLINE void Set(int slot, int x, int y, Floats values) const {
    Write(values, (*this)[slot].at(x, y));
  }

 private:
  Level level_;
  size_t area_;
  float* first_;
};

// One blur of several planes that follow each other.
template <Blur kBlur, int kCount>
class Blurred {
 public:
  VMAFD_LANES_INLINE void Down(const Arguments& arguments, const Tile& tile, const Slots& slots,
                               int first) {
    for (int i = 0; i < kCount; ++i) {
      const FloatPlane plane = slots[first + i];
      blurs_[i].Down(tile, arguments.taps + kFirstTap, [&](int x, int y) VMAFD_LANES_LAMBDA {
        if constexpr (kBlur == kBlur5) {
          return plane.Bordered(x, y, MirrorWithEdge());
        } else {
          return plane.Or0(x, y);
        }
      });
    }
  }

  VMAFD_LANES_INLINE Floats At(const Arguments& arguments, const Tile& tile, int i, int x, int y) {
    const Floats sum = blurs_[i].Along(tile, arguments.taps + kFirstTap, x, y);
    if constexpr (kBlur == kBlur5) {
      return sum;
    } else {
      const Level& level = arguments.levels[arguments.level];
      const float* factors =
          reinterpret_cast<const float*>(arguments.batch.constants + level.factors_offset) +
          kBlur * (level.pitch + level.size.height);
      return sum * (Read(factors + x) * factors[level.pitch + y]);
    }
  }

 private:
  static constexpr int kFirstTap = Arguments::FirstTap(kBlur);

  TileBlur<RadiusOf(kBlur)> blurs_[kCount];
};

// Removes small values.
VMAFD_LANES_INLINE Floats Core(Floats value, float width) {
  return value - Clamped(value, -width, width);
}
// Doubles small values.
VMAFD_LANES_INLINE Floats Boost(Floats value, float width) {
  return value + Clamped(value, -width, width);
}
// Flattens large values.
VMAFD_LANES_INLINE Floats Knee(Floats value, float width) {
  return Core(value, width) * 0.724216146f + Clamped(value, -width, width);
}

template <typename T>
struct Linear {
  using Arguments = butteraugli::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const planes::Colours& picture = arguments.pictures[1 - tile.layer];
    const ColourReader<T> reader(picture, arguments.batch, tile.frame, arguments.rendition);
    const Slots slots(arguments, tile);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      const Triple rgb =
          ToLinearRgb(reader.At(x, y), picture.planes[0].depth, arguments.matrix, arguments.batch);
      VMAFD_UNROLL
      for (int i = 0; i < 3; ++i) slots.Set(kRgb + i, x, y, rgb.at[i]);
    });
  }
};

struct Halve {
  using Arguments = butteraugli::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const Slots full(arguments, tile.frame, 1 - tile.layer, 0);
    const Slots half(arguments, tile);
    for (int slot = kRgb; slot < kRgb + 3; ++slot) {
      tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
        const auto at = [&](int i, int j) VMAFD_LANES_LAMBDA {
          return full[slot].Bordered(2 * x + i, 2 * y + j, RepeatEdge(), /*step=*/2);
        };
        half.Set(slot, x, y, (at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1)) * 0.25f);
      });
    }
  }
};

struct Opsin {
  using Arguments = butteraugli::Arguments;
  using Memory = Blurred<kBlur5, 3>;

  // libjxl's rough logarithm, which is part of the metric.
  static VMAFD_LANES_INLINE Floats Logarithm(Floats value) {
    const auto [fraction, exponent] = SplitFrom(value, 2.0f / 3);
    const Floats t = fraction - 1.0f;
    return ((0.742458733f * t + 1.42871605f) * t - 1.85038334e-6f) /
               ((0.174093430f * t + 1.00967186f) * t + 0.990328143f) +
           exponent;
  }

  static VMAFD_LANES_INLINE Floats Cone(const Triple& own, const Triple& around, float red,
                                        float green, float blue, float bias) {
    const auto mixture = [&](const Triple& rgb) VMAFD_LANES_LAMBDA {
      return red * rgb.at[0] + green * rgb.at[1] + blue * rgb.at[2] + bias;
    };
    const Floats adapted = mixture(around);
    const Floats gain = (13.3396273f * Logarithm(adapted + 9.97106358f) - 23.1604624f) / adapted;
    return Larger(mixture(own) * gain, All(bias));
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile,
                                     Memory& blurred) {
    const Slots slots(arguments, tile);
    blurred.Down(arguments, tile, slots, kRgb);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Triple own;
      Triple around;
      VMAFD_UNROLL
      for (int i = 0; i < 3; ++i) {
        own.at[i] = slots.Get(kRgb + i, x, y) * arguments.intensity;
        around.at[i] = blurred.At(arguments, tile, i, x, y) * arguments.intensity;
      }
      const Floats l = Cone(own, around, 0.299565503f, 0.633730878f, 0.0777056178f, 1.75574836f);
      const Floats m = Cone(own, around, 0.221586911f, 0.693913880f, 0.0987313588f, 1.75574836f);
      slots.Set(kXyb, x, y, l - m);
      slots.Set(kXyb + 1, x, y, l + m);
      slots.Set(kXyb + 2, x, y, Cone(own, around, 0.02f, 0.02f, 0.204801290f, 12.2264547f));
    });
  }
};

// The low band is stored without its scaling, so each channel is done by itself.
struct Low {
  using Arguments = butteraugli::Arguments;
  using Memory = Blurred<kBlur33, 1>;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile,
                                     Memory& blurred) {
    const Slots slots(arguments, tile);
    for (int channel = 0; channel < 3; ++channel) {
      blurred.Down(arguments, tile, slots, kXyb + channel);
      tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
        const Floats low = blurred.At(arguments, tile, 0, x, y);
        slots.Set(kLowBand + channel, x, y, low);
        slots.Set(kAboveLow + channel, x, y, slots.Get(kXyb + channel, x, y) - low);
      });
    }
  }
};

struct Middle {
  using Arguments = butteraugli::Arguments;
  using Memory = Blurred<kBlur15, 3>;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile,
                                     Memory& blurred) {
    const Slots slots(arguments, tile);
    blurred.Down(arguments, tile, slots, kAboveLow);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      const Floats middle_x = blurred.At(arguments, tile, 0, x, y);
      const Floats middle_y = blurred.At(arguments, tile, 1, x, y);
      slots.Set(kMiddleBand, x, y, Core(middle_x, 0.29f));
      slots.Set(kMiddleBand + 1, x, y, Boost(middle_y, 0.1f));
      slots.Set(kMiddleBand + 2, x, y, blurred.At(arguments, tile, 2, x, y));
      // X is weakened where Y has detail.
      const Floats above_y = slots.Get(kAboveLow + 1, x, y) - middle_y;
      const Floats share = 46.0f / (Square(above_y) + 46.0f) * 0.346979444f + 0.653020556f;
      slots.Set(kAboveMiddle, x, y, share * (slots.Get(kAboveLow, x, y) - middle_x));
      slots.Set(kAboveMiddle + 1, x, y, above_y);
    });
  }
};

struct High {
  using Arguments = butteraugli::Arguments;
  using Memory = Blurred<kBlur7, 2>;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile,
                                     Memory& blurred) {
    const Slots slots(arguments, tile);
    blurred.Down(arguments, tile, slots, kAboveMiddle);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      const Floats plain_x = blurred.At(arguments, tile, 0, x, y);
      const Floats plain_y = Knee(blurred.At(arguments, tile, 1, x, y), 28.4691807f);
      const Floats high_x = Core(plain_x, 1.5f);
      const Floats high_y = Boost(plain_y * 2.155f, 0.132f);
      const Floats highest_x = Core(slots.Get(kAboveMiddle, x, y) - plain_x, 0.04f);
      const Floats highest_y =
          Knee(slots.Get(kAboveMiddle + 1, x, y) - plain_y, 5.19175295f) * 2.69313764f;
      slots.Set(kHighBand, x, y, high_x);
      slots.Set(kHighBand + 1, x, y, high_y);
      slots.Set(kHighestBand, x, y, highest_x);
      slots.Set(kHighestBand + 1, x, y, highest_y);
      const Floats length =
          Root(Square((highest_x + high_x) * 2.5f) + Square(highest_y * 0.4f + high_y * 0.4f));
      constexpr float kBias = 78.1125107f;
      slots.Set(kRoughActivity, x, y, Root(6.19424080f * length + kBias) - Root(All(kBias)));
    });
  }
};

struct Activity {
  using Arguments = butteraugli::Arguments;
  using Memory = Blurred<kBlur13, 1>;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile,
                                     Memory& blurred) {
    const Slots slots(arguments, tile);
    blurred.Down(arguments, tile, slots, kRoughActivity);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      slots.Set(kSmoothActivity, x, y, blurred.At(arguments, tile, 0, x, y));
    });
  }
};

}  // namespace vmafd::butteraugli::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
