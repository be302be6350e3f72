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

// Compares both pictures' contrasts at one place of a band, in one channel after another.
class ContrastComparison {
 public:
  struct Result {
    Floats difference;
    Floats least;
  };

  VMAFD_LANES_INLINE ContrastComparison() : backgrounds_{All(0), All(0)}, place_(All(0)) {}

  // Each has the reference's value and then the distorted picture's: that of the band's level, and
  // that of the next level, expanded.
  VMAFD_LANES_INLINE Result Compare(const Arguments& arguments, int channel,
                                    const Floats (&fine)[2], const Floats (&coarse)[2]) {
    Floats contrasts[2];
    VMAFD_UNROLL
    for (int group = 0; group < 2; ++group) {
      if (channel == 0) backgrounds_[group] = Larger(coarse[group], All(0.01f));
      contrasts[group] = Smaller((fine[group] - coarse[group]) / backgrounds_[group], All(1000));
    }
    // The table's luminances run from 0.005 to 10,000, evenly in the logarithm.
    if (channel == 0) {
      place_ = Clamped((BinaryLogarithm(backgrounds_[kReference]) + 7.64385619f) * 1.48101657f, 0,
                       kTableSide - 1);
    }
    const float* row =
        reinterpret_cast<const float*>(arguments.batch.constants + arguments.sensitivities_offset) +
        (arguments.band * kChannels + channel) * kRowLength;
    const Floats sensitivity = TwoToThe(Interpolated(row, place_));
    const Floats a = contrasts[kReference] * sensitivity;
    const Floats b = contrasts[kDistorted] * sensitivity;
    return {Absolute(a - b), Smaller(Absolute(a), Absolute(b))};
  }

 private:
  Floats backgrounds_[2];
  Floats place_;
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
    const Channels unmasked(arguments, tile.frame, arguments.band, kDistorted);
    const Channels least_contrasts(arguments, tile.frame, arguments.band, kLeast);
    const bool is_blurred = Min(level.size.width, level.size.height) > kBlurRadius;
    for (int channel = 0; is_blurred && channel < kChannels; ++channel) {
      const FloatPlane least = least_contrasts[channel];
      memory.least[channel].Down(tile, masking.blur, [&](int x, int y) VMAFD_LANES_LAMBDA {
        return least.Bordered(x, y, MirrorAboutEdge());
      });
    }
    float* const of_rendition = arguments.batch.sums.pair<float>(tile.frame, arguments.rendition);
    WholeSum sums[kChannels];
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      // The differences are read first, so that they arrive while the masks are worked out.
      Floats differences[kChannels];
      VMAFD_UNROLL
      for (int i = 0; i < kChannels; ++i) differences[i] = Read(unmasked[i].at(x, y));
      Floats masks[kChannels];
      VMAFD_UNROLL
      for (int i = 0; i < kChannels; ++i) {
        const Floats least = is_blurred ? memory.least[i].Along(tile, masking.blur, x, y)
                                        : Read(least_contrasts[i].at(x, y));
        masks[i] = Soft(least * masking.gain, masking.of_mask[i]);
      }
      VMAFD_UNROLL
      for (int channel = 0; channel < kChannels; ++channel) {
        Floats mask = All(0);
        VMAFD_UNROLL
        for (int i = 0; i < kChannels; ++i) mask = mask + masking.weights[i][channel] * masks[i];
        const Floats damped = Soft(differences[channel], masking.of_difference) / (1.0f + mask);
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

// `Kernels` launches what each back end does its own way.
template <typename Kernels>
void AnalyseWith(Launcher& launcher, Arguments arguments) {
  // The first rendition's turn does the reference's work for all.
  const int pictures = arguments.rendition == 0 ? 2 : 1;
  Kernels::FilterInTime(launcher, arguments, pictures);
  for (arguments.band = 0; arguments.band < arguments.bands; ++arguments.band) {
    Kernels::Reduce(launcher, arguments, pictures);
    Kernels::CompareContrasts(launcher, arguments);
    LaunchTiles<Mask>(launcher, kKernels[kMasking],
                      {arguments.levels[arguments.band].size, arguments.batch.frames}, arguments);
  }
}

}  // namespace vmafd::cvvdp::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
