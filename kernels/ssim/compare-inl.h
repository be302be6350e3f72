// Takes a window of the SSIM family over two pictures, on both back ends.

#if defined(VMAFD_KERNELS_SSIM_COMPARE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIM_COMPARE_INL_H_
#undef VMAFD_KERNELS_SSIM_COMPARE_INL_H_
#else
#define VMAFD_KERNELS_SSIM_COMPARE_INL_H_
#endif

#include "kernels/ssim/windows-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssim::VMAFD_LANES {

// Walks down the strip from `top`. Each row is filtered, and joins the running sum of every window
// that holds it, so that a row's products serve both taps that are equal. Returns the first row
// that it has not done: the strip's bottom, unless the window's sums would not hold there.
template <typename Window>
VMAFD_LANES_INLINE int Walk(const Batch& batch, const planes::Plane (&pictures)[2],
                            const Strip& strip, int top, Wides (&sums)[Window::kTerms]) {
  using T = typename Window::Sample;
  using Value = typename Window::Value;
  using Sum = typename Window::Sum;
  constexpr int kLength = Window::kLength;
  const planes::Plane plane = pictures[0];
  const planes::View<T> views[2] = {plane.view<T>(batch, strip.frame, strip.layer),
                                    pictures[1].view<T>(batch, strip.frame, strip.layer)};
  const Window window(plane, strip.x);
  // Entry k is of the window that has had k + 1 rows.
  Sum running[Window::kFiltered][kLength - 1] = {};
  for (int y = top - (kLength - 1); y < strip.bottom; ++y) {
    const int row = y + kLength - 1 - Window::kReachBack;
    Value across[Window::kFiltered] = {};
    if (row >= 0 && row < plane.height &&
        !Window::FilterRow(views, plane.width, strip.x - Window::kReachBack, row, across))
      return Max(y, top);
    Value filtered[Window::kFiltered];
    VMAFD_UNROLL
    for (int i = 0; i < Window::kFiltered; ++i) {
      const Value value = across[i];
      filtered[i] =
          running[i][kLength - 2].Plus(value * Window::Tap(kLength - 1)).Total(Window::Offset(i));
      VMAFD_UNROLL
      for (int k = kLength - 2; k > 0; --k)
        running[i][k] = running[i][k - 1].Plus(value * Window::Tap(k));
      running[i][0] = Sum::Of(value * Window::Tap(0), Window::Offset(i));
    }
    if (y >= top) window.Add(filtered, y, sums);
  }
  return strip.bottom;
}

// `Sure` takes the strip over from the row where `Quick` gives up.
template <typename Quick, typename Sure = Quick, int kScales = 1>
struct Comparison {
  using Arguments = ssim::Arguments;
  static constexpr int kTrimmed = Quick::kLength - 1 - 2 * Quick::kReachBack;
  // Left alone, the compiler gives the kernel of several scales more registers, and so fewer warps.
  static constexpr int kWarpsAtOnce = kScales == 1 ? 0 : 12;

  // The layers are each rendition's scales, which are all cut as the largest is.
  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& layer) {
    const int scale = layer.layer % kScales;
    const auto& pictures = arguments.pictures[scale];
    const int width = pictures[0].width - kTrimmed;
    const Strip strip = {layer.x, layer.top, Min(layer.bottom, pictures[0].height - kTrimmed),
                         layer.frame, layer.layer / kScales};
    if (LiesBeyond(strip, width) || strip.top >= strip.bottom) return;
    Wides sums[Quick::kTerms] = {};
    [[maybe_unused]] const int done =
        Walk<Quick>(arguments.batch, pictures, strip, strip.top, sums);
    if constexpr (!std::is_same_v<Quick, Sure>) {
      if (done < strip.bottom) Walk<Sure>(arguments.batch, pictures, strip, done, sums);
    }
    int64_t* totals = arguments.batch.sums.pair<int64_t>(strip.frame, strip.layer) +
                      arguments.first_sum + scale * kSums;
    VMAFD_UNROLL
    for (int i = 0; i < Quick::kTerms; ++i) AddLanes(totals[i], sums[i] * Inside(strip, width));
  }

  static void Launch(Launcher& launcher, const Arguments& arguments) {
    const planes::Plane& plane = arguments.pictures[0][0];
    LaunchStrips<Comparison>(launcher, arguments.kernel,
                             {plane.width - kTrimmed, plane.height - kTrimmed,
                              arguments.batch.renditions * kScales, 48, 128, kScales},
                             arguments);
  }
};

template <typename T, int kScales = 1>
using FloatComparison = Comparison<FloatWindow<T, SplitSum>, FloatWindow<T, WideSum>, kScales>;

inline void Compare(Launcher& launcher, const Arguments& arguments) {
  const int depth = arguments.pictures[0][0].depth;
  if (arguments.integer)
    return (depth == 8 ? Comparison<IntegerWindow<uint8_t>>::Launch
                       : Comparison<IntegerWindow<uint16_t>>::Launch)(launcher, arguments);
  if (arguments.scales > 1)
    return FloatComparison<float, kScalesTogether>::Launch(launcher, arguments);
  if (depth == planes::kFloat) return FloatComparison<float>::Launch(launcher, arguments);
  (depth == 8 ? FloatComparison<uint8_t>::Launch : FloatComparison<uint16_t>::Launch)(launcher,
                                                                                      arguments);
}

}  // namespace vmafd::ssim::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
