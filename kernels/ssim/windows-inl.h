// The two windows of the SSIM family: how each filters a row, and what it makes of the moments.

#if defined(VMAFD_KERNELS_SSIM_WINDOWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIM_WINDOWS_INL_H_
#undef VMAFD_KERNELS_SSIM_WINDOWS_INL_H_
#else
#define VMAFD_KERNELS_SSIM_WINDOWS_INL_H_
#endif

#include "kernels/common/strips-inl.h"
#include "kernels/ssim/ssim_kernels.h"
#include "kernels/ssim/sums-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssim::VMAFD_LANES {

// The two pictures, their squares and their product.
inline constexpr int kProducts = 3;
inline constexpr int kMoments = 2 + kProducts;

template <typename T, typename Adder>
struct FloatWindow {
  using Sample = T;
  using Value = Floats;
  using Sum = Adder;
  static constexpr int kLength = kFloatWindow;
  static constexpr int kReachBack = 0;
  static constexpr int kFiltered = kMoments;
  static constexpr int kTerms = kSums;

  static VMAFD_LANES_INLINE float Tap(int k) {
    constexpr float kFromCentre[] = {0.266012f, 0.213006f, 0.109361f,
                                     0.036001f, 0.007599f, 0.001028f};
    return kFromCentre[Magnitude(k - kLength / 2)];
  }

  // For SplitSum. A square's terms lie from 2^-5 to 2^15, so they are multiples of 2^-28. Its sums
  // stay below 2^17, so 11 additions round away less than 2^-4. A mean has more to spare.
  static VMAFD_LANES_INLINE float Offset(int moment) { return moment < 2 ? 0x1p7f : 0x1p14f; }

  VMAFD_LANES_INLINE FloatWindow(const planes::Plane&, int) {}

  // Returns whether the sums hold, in the lanes whose window lies inside the picture.
  static VMAFD_LANES_INLINE bool FilterRow(const planes::View<T> (&views)[2], int width, int x,
                                           int y, Floats (&filtered)[kFiltered]) {
    Sum sums[kFiltered];
    SampleRange<T> range;
    VMAFD_UNROLL
    for (int k = 0; k < kLength; ++k) {
      const Floats a = Scaled(SamplesOr0(views[0].row(y), x + k, width), views[0]);
      const Floats b = Scaled(SamplesOr0(views[1].row(y), x + k, width), views[1]);
      range.Add(a);
      range.Add(b);
      const Floats moments[kFiltered] = {a, b, a * a, b * b, a * b};
      VMAFD_UNROLL
      for (int i = 0; i < kFiltered; ++i) {
        const Floats term = moments[i] * Tap(k);
        sums[i] = k == 0 ? Sum::Of(term, Offset(i)) : sums[i].Plus(term);
      }
    }
    VMAFD_UNROLL
    for (int i = 0; i < kFiltered; ++i) filtered[i] = sums[i].Total(Offset(i));
    return Sum::kTakesAnySamples ||
           Everywhere(
               Either(range.SuitsSplitSum(), Positions(x + kLength) > static_cast<float>(width)));
  }

  VMAFD_LANES_INLINE void Add(const Floats (&m)[kFiltered], int, Wides (&sums)[kTerms]) const {
    constexpr float kC1 = 6.50249958f;
    constexpr float kC2 = 58.5224953f;
    constexpr float kC3 = 29.2612476f;
    const Floats vx = Larger(m[2] - m[0] * m[0], All(0));
    const Floats vy = Larger(m[3] - m[1] * m[1], All(0));
    const Floats q = Root(vx * vy);
    const Floats k = m[4] - m[0] * m[1];
    const Wides l =
        (2.0 * Widen(m[0]) * Widen(m[1]) + double{kC1}) / Widen(m[0] * m[0] + m[1] * m[1] + kC1);
    const Wides c = (2.0 * Widen(q) + double{kC2}) / Widen(vx + vy + kC2);
    const Wides s = Widen((Select(q > 0.0f, k, Larger(k, All(0))) + kC3) / (q + kC3));
    const Wides terms[kTerms] = {l * c * s, l, c, s};
    VMAFD_UNROLL
    for (int i = 0; i < kTerms; ++i) sums[i] = sums[i] + InUnits(terms[i], kFloatUnit);
  }
};

// The taps of a window add up to 2^16, so whatever has 16 bits is filtered exactly in 32. Products
// of deep samples go in two halves, and the high ones follow the five moments.
template <typename T>
struct IntegerWindow {
  using Sample = T;
  using Value = Words;
  using Sum = WordSum;
  static constexpr int kLength = 2 * kIntegerRadius + 1;
  static constexpr int kReachBack = kIntegerRadius;
  static constexpr int kFiltered = kMoments + (sizeof(T) == 1 ? 0 : kProducts);
  static constexpr int kTerms = 1;

  static VMAFD_LANES_INLINE uint32_t Tap(int k) { return IntegerTap(k - kIntegerRadius); }
  static VMAFD_LANES_INLINE float Offset(int) { return 0; }

  static VMAFD_LANES_INLINE void TakeParts(Words a, Words b, Words (&parts)[kFiltered]) {
    const Words products[kProducts] = {a * a, b * b, a * b};
    parts[0] = a;
    parts[1] = b;
    VMAFD_UNROLL
    for (int i = 0; i < kProducts; ++i) {
      parts[2 + i] = sizeof(T) == 1 ? products[i] : LowHalf(products[i]);
      if constexpr (sizeof(T) == 2) parts[kMoments + i] = HighHalf(products[i]);
    }
  }

  static VMAFD_LANES_INLINE bool FilterRow(const planes::View<T> (&views)[2], int width, int x,
                                           int y, Words (&filtered)[kFiltered]) {
    VMAFD_UNROLL
    for (int k = 0; k <= kIntegerRadius; ++k) {
      Words parts[2][kFiltered];
      VMAFD_UNROLL
      for (int side = 0; side < 2; ++side) {
        const int column = x + (side == 0 ? k : kLength - 1 - k);
        TakeParts(WordsOr0(views[0].row(y), column, width),
                  WordsOr0(views[1].row(y), column, width), parts[side]);
      }
      VMAFD_UNROLL
      for (int i = 0; i < kFiltered; ++i) {
        const Words term = (k == kIntegerRadius ? parts[0][i] : parts[0][i] + parts[1][i]) * Tap(k);
        filtered[i] = k == 0 ? term : filtered[i] + term;
      }
    }
    return true;
  }

  VMAFD_LANES_INLINE IntegerWindow(const planes::Plane& plane, int x)
      : height(plane.height), peak((1 << plane.depth) - 1) {
    Floats sum = All(0);
    VMAFD_UNROLL
    for (int k = -kIntegerRadius; k <= kIntegerRadius; ++k) {
      sum = sum + Select(Both(Positions(x + k) > -1.0f,
                              Positions(x + k) < static_cast<float>(plane.width)),
                         All(IntegerTap(k)), All(0));
    }
    // Lanes beyond the picture must stay finite.
    across = Widen(Larger(sum, All(1)));
  }

  VMAFD_LANES_INLINE void Add(const Words (&parts)[kFiltered], int y, Wides (&sums)[kTerms]) const {
    Wides m[kMoments];
    VMAFD_UNROLL
    for (int i = 0; i < kMoments; ++i) m[i] = Widen(parts[i]);
    VMAFD_UNROLL
    for (int i = kMoments; i < kFiltered; ++i)
      m[i - kProducts] = m[i - kProducts] + Widen(parts[i]) * 65536.0;
    int down = 256;
    if (y < kIntegerRadius || y + kIntegerRadius >= height) {
      VMAFD_UNROLL
      for (int k = -kIntegerRadius; k <= kIntegerRadius; ++k)
        down -= y + k < 0 || y + k >= height ? IntegerTap(k) : 0;
    }
    const Wides w = across * static_cast<double>(down);
    const Wides c1 = peak * peak * (0.01 * 0.01) * w * w;
    const Wides c2 = peak * peak * (0.03 * 0.03) * w * w;
    const Wides aa = m[0] * m[0];
    const Wides bb = m[1] * m[1];
    const Wides ab = m[0] * m[1];
    sums[0] = sums[0] + InUnits(w * (2.0 * ab + c1) * (c2 + 2.0 * (m[4] * w - ab)) /
                                    ((aa + bb + c1) * (m[2] * w - aa + m[3] * w - bb + c2)),
                                kIntegerUnit);
  }

  int height;
  double peak;
  // The taps of a row that lie inside the picture.
  Wides across;
};

}  // namespace vmafd::ssim::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
