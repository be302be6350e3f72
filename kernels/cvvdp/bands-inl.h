// ColorVideoVDP's way from two pyramids to each band's differences, for both back ends.

#if defined(VMAFD_KERNELS_CVVDP_BANDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_CVVDP_BANDS_INL_H_
#undef VMAFD_KERNELS_CVVDP_BANDS_INL_H_
#else
#define VMAFD_KERNELS_CVVDP_BANDS_INL_H_
#endif

#include "kernels/cvvdp/pyramid-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::cvvdp::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

inline constexpr auto kSoft = static_cast<float>(kSoftness);

struct Contrast {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const int band = arguments.band;
    const float* rows =
        reinterpret_cast<const float*>(arguments.batch.constants + arguments.sensitivities_offset) +
        band * kChannels * kRowLength;
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Floats backgrounds[2] = {All(0), All(0)};
      Floats place = All(0);
      VMAFD_UNROLL_ON_GPU
      for (int channel = 0; channel < kChannels; ++channel) {
        const auto plane = [&](int level, int group) VMAFD_LANES_LAMBDA {
          return PlaneOf(arguments, tile.frame, level, group, channel);
        };
        Floats contrasts[2];
        VMAFD_UNROLL
        for (int group = 0; group < 2; ++group) {
          const Floats coarse = Expanded(plane(band + 1, group), x, y);
          if (channel == 0) backgrounds[group] = Larger(coarse, All(0.01f));
          contrasts[group] =
              Smaller((Read(plane(band, group).at(x, y)) - coarse) / backgrounds[group], All(1000));
        }
        // The table's luminances run from 0.005 to 10,000, evenly in the logarithm.
        if (channel == 0) {
          place = Clamped((BinaryLogarithm(backgrounds[kReference]) + 7.64385619f) * 1.48101657f, 0,
                          kTableSide - 1);
        }
        const Floats sensitivity = TwoToThe(Interpolated(rows + channel * kRowLength, place));
        const Floats a = contrasts[kReference] * sensitivity;
        const Floats b = contrasts[kDistorted] * sensitivity;
        Write(Absolute(a - b), plane(band, kDistorted).at(x, y));
        Write(Smaller(Absolute(a), Absolute(b)), plane(band, kLeast).at(x, y));
      }
    });
  }
};

struct Mask {
  using Arguments = cvvdp::Arguments;
  struct Memory {
    TileBlur<kBlurRadius> least[kChannels];
  };

  static VMAFD_LANES_INLINE Floats Soft(Floats value, Masking::Power power) {
    return Raised(value + kSoft, power.exponent) - power.at_zero;
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory& memory) {
    const Masking& masking = arguments.masking;
    const Level& level = arguments.levels[arguments.band];
    const auto plane = [&](int group, int channel) VMAFD_LANES_LAMBDA {
      return PlaneOf(arguments, tile.frame, arguments.band, group, channel);
    };
    const bool is_blurred = Min(level.size.width, level.size.height) > kBlurRadius;
    for (int channel = 0; is_blurred && channel < kChannels; ++channel) {
      const FloatPlane least = plane(kLeast, channel);
      memory.least[channel].Down(tile, masking.blur, [&](int x, int y) VMAFD_LANES_LAMBDA {
        return least.Bordered(x, y, MirrorAboutEdge());
      });
    }
    float* const of_rendition = arguments.batch.sums.pair<float>(tile.frame, arguments.rendition);
    WholeSum sums[kChannels];
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Floats masks[kChannels];
      VMAFD_UNROLL
      for (int i = 0; i < kChannels; ++i) {
        const Floats least = is_blurred ? memory.least[i].Along(tile, masking.blur, x, y)
                                        : Read(plane(kLeast, i).at(x, y));
        masks[i] = Soft(least * masking.gain, masking.of_mask[i]);
      }
      Floats differences[kChannels];
      VMAFD_UNROLL
      for (int channel = 0; channel < kChannels; ++channel) {
        Floats mask = All(0);
        VMAFD_UNROLL
        for (int i = 0; i < kChannels; ++i) mask = mask + masking.weights[i][channel] * masks[i];
        const Floats damped =
            Soft(Read(plane(kDistorted, channel).at(x, y)), masking.of_difference) / (1.0f + mask);
        const Floats difference =
            tile.Inside(x, masking.ceiling * damped / (masking.ceiling + damped));
        sums[channel].Add(difference * (difference + 2 * kSoft) * (1 / kUnit));
        differences[channel] = difference;
      }
      if (!arguments.with_map) return;
      const auto fourth = [&](int channel)
                              VMAFD_LANES_LAMBDA { return Square(Square(differences[channel])); };
      float* const map = of_rendition + level.map_offset + (y * level.pitch + x);
      Write(fourth(0) + fourth(1) + fourth(2), map);
      Write(fourth(kTransient), map + level.area());
    });
    VMAFD_UNROLL
    for (int channel = 0; channel < kChannels; ++channel)
      sums[channel].AddTo((*reinterpret_cast<BandSums*>(of_rendition))[arguments.band][channel]);
  }
};

inline void Analyse(Launcher& launcher, Arguments arguments) {
  // The first rendition's turn does the reference's work for all.
  const int pictures = arguments.rendition == 0 ? 2 : 1;
  const int frames = arguments.batch.frames;
  const Tiles whole = {arguments.model.size, DivideUp(frames, Temporal<uint8_t>::kFrames),
                       pictures};
  (arguments.model.depth == 8
       ? LaunchTiles<Temporal<uint8_t>>
       : LaunchTiles<Temporal<uint16_t>>)(launcher, kKernels[kTemporal], whole, arguments);
  for (arguments.band = 0; arguments.band < arguments.bands; ++arguments.band) {
    const Level* level = arguments.levels + arguments.band;
    LaunchTiles<Reduce>(launcher, kKernels[kReduce], {level[1].size, frames, pictures * kChannels},
                        arguments);
    LaunchTiles<Contrast>(launcher, kKernels[kContrast], {level->size, frames}, arguments);
    LaunchTiles<Mask>(launcher, kKernels[kMasking], {level->size, frames}, arguments);
  }
}

}  // namespace vmafd::cvvdp::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
