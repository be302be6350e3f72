// The SSIM family, for both back ends. In a float filter each product is rounded to a float, and
// the products are added in a double, from the first tap on.

#if defined(VMAFD_KERNELS_SSIM_SSIM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIM_SSIM_INL_H_
#undef VMAFD_KERNELS_SSIM_SSIM_INL_H_
#else
#define VMAFD_KERNELS_SSIM_SSIM_INL_H_
#endif

#include "kernels/common/strips-inl.h"
#include "kernels/ssim/ssim_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssim::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// The two pictures, their squares and their product.
inline constexpr int kMoments = 5;

// The samples that the float metrics take are on the scale of 8 bits.
template <typename T>
VMAFD_LANES_INLINE Floats Scaled(Floats samples, const planes::View<T>& view) {
  return sizeof(T) == 2 ? samples * view.unit : samples;
}

struct FloatWindow {
  using Value = Floats;
  static constexpr int kLength = kFloatWindow;
  static constexpr int kReachBack = 0;
  static constexpr int kTerms = kSums;

  static VMAFD_LANES_INLINE float Tap(int k) {
    constexpr float kFromCentre[] = {0.266012f, 0.213006f, 0.109361f,
                                     0.036001f, 0.007599f, 0.001028f};
    return kFromCentre[Magnitude(k - kLength / 2)];
  }
  template <typename T>
  static VMAFD_LANES_INLINE Floats Take(Floats samples, const planes::View<T>& view) {
    return Scaled(samples, view);
  }
  static VMAFD_LANES_INLINE Floats Round(Wides sum) { return Narrow(sum); }

  VMAFD_LANES_INLINE FloatWindow(const planes::Plane&, int) {}

  VMAFD_LANES_INLINE void Add(const Floats (&m)[kMoments], int, Wides (&sums)[kTerms]) const {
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

// Its filtered moments are whole numbers, which doubles hold exactly.
struct IntegerWindow {
  using Value = Wides;
  static constexpr int kLength = 2 * kIntegerRadius + 1;
  static constexpr int kReachBack = kIntegerRadius;
  static constexpr int kTerms = 1;

  static VMAFD_LANES_INLINE double Tap(int k) { return IntegerTap(k - kIntegerRadius); }
  template <typename T>
  static VMAFD_LANES_INLINE Wides Take(Floats samples, const planes::View<T>&) {
    return Widen(samples);
  }
  static VMAFD_LANES_INLINE Wides Round(Wides sum) { return sum; }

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

  VMAFD_LANES_INLINE void Add(const Wides (&m)[kMoments], int y, Wides (&sums)[kTerms]) const {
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

// Walks down the strip. Each row is filtered, and joins the running sum of every window that holds
// it, so that a row's products serve both taps that are equal.
template <typename Window, typename T>
struct Comparison {
  using Arguments = ssim::Arguments;
  using Value = typename Window::Value;
  static constexpr int kLength = Window::kLength;
  static constexpr int kTrimmed = kLength - 1 - 2 * Window::kReachBack;

  static VMAFD_LANES_INLINE void FilterRow(const planes::View<T> (&views)[2], int width, int x,
                                           int y, Wides (&sums)[kMoments]) {
    VMAFD_UNROLL
    for (int k = 0; k < kLength; ++k) {
      const Value a = Window::Take(SamplesOr0(views[0].row(y), x + k, width), views[0]);
      const Value b = Window::Take(SamplesOr0(views[1].row(y), x + k, width), views[1]);
      const Value moments[kMoments] = {a, b, a * a, b * b, a * b};
      VMAFD_UNROLL
      for (int i = 0; i < kMoments; ++i)
        sums[i] = k == 0 ? Widen(moments[i] * Window::Tap(k))
                         : sums[i] + Widen(moments[i] * Window::Tap(k));
    }
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const planes::Plane plane = arguments.pictures[0];
    const planes::View<T> views[2] = {
        plane.view<T>(arguments.batch, strip.frame, strip.layer),
        arguments.pictures[1].view<T>(arguments.batch, strip.frame, strip.layer)};
    const Window window(plane, strip.x);
    // Entry k is of the window that has had k + 1 rows.
    Wides running[kMoments][kLength - 1] = {};
    Wides sums[Window::kTerms] = {};
    for (int y = strip.top - (kLength - 1); y < strip.bottom; ++y) {
      const int row = y + kLength - 1 - Window::kReachBack;
      Wides across[kMoments] = {};
      if (row >= 0 && row < plane.height)
        FilterRow(views, plane.width, strip.x - Window::kReachBack, row, across);
      Value filtered[kMoments];
      VMAFD_UNROLL
      for (int i = 0; i < kMoments; ++i) {
        const Value value = Window::Round(across[i]);
        filtered[i] =
            Window::Round(running[i][kLength - 2] + Widen(value * Window::Tap(kLength - 1)));
        VMAFD_UNROLL
        for (int k = kLength - 2; k > 0; --k)
          running[i][k] = running[i][k - 1] + Widen(value * Window::Tap(k));
        running[i][0] = Widen(value * Window::Tap(0));
      }
      if (y >= strip.top) window.Add(filtered, y, sums);
    }
    int64_t* totals =
        arguments.batch.sums.pair<int64_t>(strip.frame, strip.layer) + arguments.first_sum;
    VMAFD_UNROLL
    for (int i = 0; i < Window::kTerms; ++i)
      AddLanes(totals[i], sums[i] * Inside(strip, plane.width - kTrimmed));
  }

  static void Launch(Launcher& launcher, const Arguments& arguments) {
    const planes::Plane& plane = arguments.pictures[0];
    LaunchStrips<Comparison>(
        launcher, arguments.kernel,
        {plane.width - kTrimmed, plane.height - kTrimmed, arguments.batch.renditions, 48, 128},
        arguments);
  }
};

// The taps were rounded one by one, so the filter is not separable.
VMAFD_LANES_INLINE float HalvingTap(int i, int j) {
  constexpr float kFromCentre[5][5] = {{0.363505f, 0.160885f, -0.047149f, -0.010146f, 0.016114f},
                                       {0.160885f, 0.071207f, -0.020867f, -0.004490f, 0.007132f},
                                       {-0.047149f, -0.020867f, 0.006115f, 0.001316f, -0.002090f},
                                       {-0.010146f, -0.004490f, 0.001316f, 0.000283f, -0.000450f},
                                       {0.016114f, 0.007132f, -0.002090f, -0.000450f, 0.000714f}};
  return kFromCentre[Magnitude(j - 4)][Magnitude(i - 4)];
}

// A layer is one picture of a rendition.
template <typename T, bool kHalving>
struct Reduction {
  using Arguments = ReduceArguments;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const planes::Plane from = arguments.from[strip.layer % 2];
    const planes::Plane& to = arguments.to[strip.layer % 2];
    if (strip.x >= to.width) return;
    const auto in = from.view<T>(arguments.batch, strip.frame, strip.layer / 2);
    const auto out = to.view<float>(arguments.batch, strip.frame, strip.layer / 2);
    const int length = kHalving ? 9 : arguments.box;
    const int step = kHalving ? 2 : arguments.box;
    const float box_tap = 1.0f / static_cast<float>(length * length);
    // The edge is repeated.
    const auto mirror = [](int i, int n) { return Max(Min(i < 0 ? -1 - i : i, 2 * n - 1 - i), 0); };
    for (int y = strip.top; y < strip.bottom; ++y) {
      Wides sum = AllWide(0);
      VMAFD_UNROLL
      for (int j = 0; j < length; ++j) {
        const T* row = in.row(mirror(y * step - length / 2 + j, from.height));
        VMAFD_UNROLL
        for (int i = 0; i < length; ++i) {
          const Floats samples = Samples(row, strip.x * step - length / 2 + i, step, from.width,
                                         [&](int at) { return mirror(at, from.width); });
          sum = sum + Widen(Scaled(samples, in) * (kHalving ? HalvingTap(i, j) : box_tap));
        }
      }
      Write(Narrow(sum), out.row(y) + strip.x);
    }
  }
};

inline void Compare(Launcher& launcher, const Arguments& arguments) {
  const int depth = arguments.pictures[0].depth;
  if (arguments.integer)
    return (depth == 8 ? Comparison<IntegerWindow, uint8_t>::Launch
                       : Comparison<IntegerWindow, uint16_t>::Launch)(launcher, arguments);
  if (depth == planes::kFloat) return Comparison<FloatWindow, float>::Launch(launcher, arguments);
  (depth == 8 ? Comparison<FloatWindow, uint8_t>::Launch
              : Comparison<FloatWindow, uint16_t>::Launch)(launcher, arguments);
}

inline void Reduce(Launcher& launcher, const ReduceArguments& arguments) {
  const int depth = arguments.from[0].depth;
  const auto box = depth == 8 ? LaunchStrips<Reduction<uint8_t, false>>
                              : LaunchStrips<Reduction<uint16_t, false>>;
  const auto halve = depth == 8
                         ? LaunchStrips<Reduction<uint8_t, true>>
                         : (depth == planes::kFloat ? LaunchStrips<Reduction<float, true>>
                                                    : LaunchStrips<Reduction<uint16_t, true>>);
  (arguments.box > 0 ? box : halve)(
      launcher, arguments.kernel,
      {arguments.to[0].width, arguments.to[0].height, 2 * arguments.batch.renditions, 2, 8},
      arguments);
}

}  // namespace vmafd::ssim::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
