// CIEDE2000, for both back ends. Small differences come from nearly equal floats, so libvmaf's
// roundings are kept up to the difference of hues. From there on floats are enough.

#if defined(VMAFD_KERNELS_CIEDE_CIEDE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_CIEDE_CIEDE_INL_H_
#undef VMAFD_KERNELS_CIEDE_CIEDE_INL_H_
#else
#define VMAFD_KERNELS_CIEDE_CIEDE_INL_H_
#endif

#include "kernels/ciede/ciede_kernels.h"
#include "kernels/ciede/functions-inl.h"
#include "kernels/ciede/quick_polar.h"
#include "kernels/common/strips-inl.h"
#include "kernels/planes/colours-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ciede::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

inline constexpr double k25To7 = 6103515625;

struct Lab {
  Floats l;
  Floats a;
  Floats b;
};

VMAFD_LANES_INLINE Wides Linear(Wides value) {
  const Wides t = (value + 0.055) * (1 / 1.055);
  return Select(value > 10.0 / 255, Raised<3>(t * InverseRoot<5>(t)), value * (1 / 12.92));
}

VMAFD_LANES_INLINE Wides Lightness(Wides t) {
  const Wides root = InverseRoot<3>(t);
  return Widen(
      Narrow(Select(t > 216.0 / 24389, t * root * root, (24389.0 / 27 * t + 16.0) * (1.0 / 116))));
}

// `unit` brings a sample to the scale of 8 bits.
VMAFD_LANES_INLINE Lab ToLab(const Triple& pixel, float unit) {
  const Wides y = Widen(pixel.at[0] * unit - 16.0f) * (1.0 / 219);
  const Wides u = Widen(pixel.at[1] * unit - 128.0f) * (1.0 / 224);
  const Wides v = Widen(pixel.at[2] * unit - 128.0f) * (1.0 / 224);
  const Wides r = Linear(y + 1.28033 * v);
  const Wides g = Linear(y - 0.21482 * u - 0.38059 * v);
  const Wides b = Linear(y + 2.12798 * u);
  const Wides fx = Lightness(
      (r * 0.4124564390896921 + g * 0.357576077643909 + b * 0.18043748326639894) * (1 / 0.95047));
  const Wides fy =
      Lightness(r * 0.21267285140562248 + g * 0.715152155287818 + b * 0.07217499330655958);
  const Wides fz = Lightness(
      (r * 0.019333895582329317 + g * 0.119192025881303 + b * 0.9503040785363677) * (1 / 1.08883));
  return {Narrow(116.0 * fy - 16.0), Narrow(500.0 * (fx - fy)), Narrow(200.0 * (fy - fz))};
}

VMAFD_LANES_INLINE Floats Length(Floats a, Floats b) {
  return Narrow(Root(Widen(a) * Widen(a) + Widen(b) * Widen(b)));
}

// How the weight of a difference of hues depends on the hue, from 0 to 3 pi.
VMAFD_LANES_INLINE Floats HueFactor(Floats hue) {
  constexpr auto kHalfTurn = static_cast<float>(kPi);
  const Floats half =
      (hue - Select(hue > 2 * kHalfTurn, All(3 * kHalfTurn), All(kHalfTurn))) * 0.5f;
  const Floats sine = Sine(half);
  const Floats s1 = -2.0f * sine * Sine(kHalfTurn / 2 - Absolute(half));
  const Floats c1 = 2.0f * sine * sine - 1.0f;
  const Floats s2 = 2.0f * s1 * c1;
  const Floats c2 = c1 * c1 - s1 * s1;
  // The phases are -30, 6 and -63 degrees.
  return 1.0f - 0.17f * (c1 * 0.866025404f + s1 * 0.5f) + 0.24f * c2 +
         0.32f * ((c2 * c1 - s2 * s1) * 0.994521895f - (s2 * c1 + c2 * s1) * 0.104528463f) -
         0.20f * ((c2 * c2 - s2 * s2) * 0.453990500f + 2.0f * s2 * c2 * 0.891006524f);
}

struct Polar {
  Floats lightness;
  Floats chroma;
  Floats hue;
};

struct Polars {
  Polar first;
  Polar second;
};

VMAFD_LANES_INLINE Polars ToPolars(const Lab& first, const Lab& second) {
  const Floats plain[2] = {Length(first.a, first.b), Length(second.a, second.b)};
  const Wides seventh = Raised<7>(Widen((plain[0] + plain[1]) * 0.5f));
  const Wides stretch = 1.0 - Root(seventh / (seventh + k25To7));
  const Floats a1 = Narrow(Widen(first.a) + Widen(first.a) * 0.5 * stretch);
  const Floats a2 = Narrow(Widen(second.a) + Widen(second.a) * 0.5 * stretch);
  return {{first.l, Length(a1, first.b), Angle(a1, first.b)},
          {second.l, Length(a2, second.b), Angle(a2, second.b)}};
}

// A pixel of the reference in Lab, which is found once for all renditions.
class ReferenceColour {
 public:
  ReferenceColour() = default;

#ifdef __CUDACC__
  __device__ __forceinline__ ReferenceColour(const Triple& pixel, float unit) {
    SureRounding rounding(quick::kTolerance);
    lab_ = QuickLab(pixel, unit, rounding);
    sure_ = rounding.sure();
  }

  // `own` is the pixel that this was made from.
  __device__ __forceinline__ Polars With(const Triple& own, const Triple& other, float unit,
                                         const Batch& batch) const {
    SureRounding rounding(quick::kTolerance);
    quick::Polar polars[2];
    quick::ToPolars({lab_, QuickLab(other, unit, rounding)},
                    reinterpret_cast<const FloatPair*>(batch.constants), rounding, polars);
    if (!sure_ || !rounding.sure()) return ToPolars(ToLab(own, unit), ToLab(other, unit));
    return {{polars[0].lightness, polars[0].chroma, polars[0].hue},
            {polars[1].lightness, polars[1].chroma, polars[1].hue}};
  }

 private:
  static __device__ __forceinline__ quick::Lab QuickLab(const Triple& pixel, float unit,
                                                        SureRounding& rounding) {
    return quick::ToLab(pixel.at[0] * unit, pixel.at[1] * unit, pixel.at[2] * unit, rounding);
  }

  quick::Lab lab_;
  bool sure_;
#else
  VMAFD_LANES_INLINE ReferenceColour(const Triple& pixel, float unit) : lab_(ToLab(pixel, unit)) {}

  VMAFD_LANES_INLINE Polars With(const Triple&, const Triple& other, float unit,
                                 const Batch&) const {
    return ToPolars(lab_, ToLab(other, unit));
  }

 private:
  Lab lab_;
#endif
};

VMAFD_LANES_INLINE Floats Difference(const Polars& polars) {
  const auto [l1, c1, h1] = polars.first;
  const auto [l2, c2, h2] = polars.second;
  // The greatest float below pi.
  const auto far = Absolute(h2 - h1) > 0x1.921fb4p+1f;
  const Floats wrapped = Narrow(Absolute(Widen(h2 - h1)) - 2 * kPi);
  // Where either colour is grey, the root below is 0 whatever this is.
  const Floats turn = Select(far, Select(h2 > h1, wrapped, 0.0f - wrapped), h2 - h1);

  const Floats hue = (h1 + h2 + Select(far, All(static_cast<float>(2 * kPi)), All(0))) * 0.5f;
  const Floats chroma = (c1 + c2) * 0.5f;
  const Floats m = (l1 + l2) * 0.5f - 50.0f;
  const Floats z = (hue * static_cast<float>(180 / kPi) - 275.0f) * 0.04f;
  const Floats p = Raised<7>(chroma);
  const Floats rotation = -2.0f * Root(p / (p + static_cast<float>(k25To7))) *
                          Sine(Decay(z * z) * static_cast<float>(kPi / 3));
  // libvmaf's weights are 0.65, 1 and 4.
  const Floats of_lightness = (l2 - l1) / (0.65f * (1.0f + 0.015f * m * m / Root(20.0f + m * m)));
  const Floats of_chroma = (c2 - c1) / (1.0f + 0.045f * chroma);
  const Floats of_hue =
      2.0f * Root(c1 * c2) * Sine(turn * 0.5f) / (4.0f * (1.0f + 0.015f * chroma * HueFactor(hue)));
  return Root(of_lightness * of_lightness + of_chroma * of_chroma + of_hue * of_hue +
              rotation * of_chroma * of_hue);
}

inline constexpr int kLongestStrip = 8;

// In a ladder, a strip takes all renditions, and first finds the reference's colours for them.
template <typename T, bool kLadder>
struct Differences {
  using Arguments = ciede::Arguments;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const Batch& batch = arguments.batch;
    const planes::Plane& luma = arguments.pictures[0].planes[0];
    const ColourReader<T> reference(arguments.pictures[0], batch, strip.frame, 0);
    const float unit = 1.0f / static_cast<float>(1 << (luma.depth - 8));
    ReferenceColour shared[kLongestStrip];
    if constexpr (kLadder) {
      for (int y = strip.top; y < strip.bottom; ++y)
        shared[y - strip.top] = ReferenceColour(reference.At(strip.x, y), unit);
    }
    for (int rendition = 0; rendition < (kLadder ? batch.renditions : 1); ++rendition) {
      const ColourReader<T> distorted(arguments.pictures[1], batch, strip.frame, rendition);
      Wides sum = AllWide(0);
      for (int y = strip.top; y < strip.bottom; ++y) {
        const Triple a = reference.At(strip.x, y);
        const Triple b = distorted.At(strip.x, y);
        if (Everywhere(Both(Both(a.at[0] == b.at[0], a.at[1] == b.at[1]), a.at[2] == b.at[2])))
          continue;
        const ReferenceColour colour = kLadder ? shared[y - strip.top] : ReferenceColour(a, unit);
        sum = sum + InUnits(Widen(Difference(colour.With(a, b, unit, batch))), kUnit);
      }
      AddLanes(*batch.sums.pair<int64_t>(strip.frame, rendition), sum * Inside(strip, luma.width));
    }
  }
};

template <typename T>
void AddDifferencesOf(Launcher& launcher, const Arguments& arguments) {
  const planes::Plane& luma = arguments.pictures[0].planes[0];
  (arguments.batch.renditions > 1
       ? LaunchStrips<Differences<T, true>>
       : LaunchStrips<Differences<T, false>>)(launcher, kKernels[0],
                                              {luma.width, luma.height, 1, 4, kLongestStrip},
                                              arguments);
}

inline void AddDifferences(Launcher& launcher, const Arguments& arguments) {
  (arguments.pictures[0].planes[0].depth == 8 ? AddDifferencesOf<uint8_t>
                                              : AddDifferencesOf<uint16_t>)(launcher, arguments);
}

}  // namespace vmafd::ciede::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
