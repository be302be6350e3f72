// Shrinks pictures for float_ssim and float_ms_ssim, on both back ends.

#if defined(VMAFD_KERNELS_SSIM_REDUCE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIM_REDUCE_INL_H_
#undef VMAFD_KERNELS_SSIM_REDUCE_INL_H_
#else
#define VMAFD_KERNELS_SSIM_REDUCE_INL_H_
#endif

#include "kernels/common/strips-inl.h"
#include "kernels/ssim/ssim_kernels.h"
#include "kernels/ssim/sums-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssim::VMAFD_LANES {

// The taps were rounded one by one, so the filter is not separable.
VMAFD_LANES_INLINE float HalvingTap(int i, int j) {
  constexpr float kFromCentre[5][5] = {{0.363505f, 0.160885f, -0.047149f, -0.010146f, 0.016114f},
                                       {0.160885f, 0.071207f, -0.020867f, -0.004490f, 0.007132f},
                                       {-0.047149f, -0.020867f, 0.006115f, 0.001316f, -0.002090f},
                                       {-0.010146f, -0.004490f, 0.001316f, 0.000283f, -0.000450f},
                                       {0.016114f, 0.007132f, -0.002090f, -0.000450f, 0.000714f}};
  return kFromCentre[Magnitude(j - 4)][Magnitude(i - 4)];
}

// For SplitSum. Halving's terms lie from 2^-9 to 2^7 in size, so they are multiples of 2^-32. Its
// sums stay from 248 to 820, so 81 additions round away less than 2^-8.
inline constexpr float kHalvingOffset = 384;

// Layer 0 is the reference, and layer r + 1 is rendition r.
template <typename T, bool kHalving>
struct Reduction {
  using Arguments = ReduceArguments;

  template <typename Sum>
  static VMAFD_LANES_INLINE Floats Filter(const planes::Plane& from, const planes::View<T>& in,
                                          int box, int x, int y, SampleRange<T>& range) {
    const int length = kHalving ? 9 : box;
    const int step = kHalving ? 2 : box;
    const float box_tap = 1.0f / static_cast<float>(length * length);
    // The edge is repeated.
    const auto mirror = [](int i, int n) { return Max(Min(i < 0 ? -1 - i : i, 2 * n - 1 - i), 0); };
    Sum sum = Sum::Of(All(0), kHalvingOffset);
    VMAFD_UNROLL
    for (int j = 0; j < length; ++j) {
      const T* row = in.row(mirror(y * step - length / 2 + j, from.height));
      VMAFD_UNROLL
      for (int i = 0; i < length; ++i) {
        const Floats samples = Scaled(Samples(row, x * step - length / 2 + i, step, from.width,
                                              [&](int at) { return mirror(at, from.width); }),
                                      in);
        range.Add(samples);
        sum = sum.Plus(samples * (kHalving ? HalvingTap(i, j) : box_tap));
      }
    }
    return sum.Total(kHalvingOffset);
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Strip& strip) {
    const int picture = Min(strip.layer, 1);
    const planes::Plane from = arguments.from[picture];
    const planes::Plane& to = arguments.to[picture];
    if (strip.x >= to.width) return;
    const auto in = from.view<T>(arguments.batch, strip.frame, strip.layer - picture);
    const auto out = to.view<float>(arguments.batch, strip.frame, strip.layer - picture);
    int y = strip.top;
    SampleRange<T> range;
    // A box reads each sample once, which is little work in doubles.
    for (; kHalving && y < strip.bottom; ++y) {
      const Floats sums = Filter<SplitSum>(from, in, arguments.box, strip.x, y, range);
      if (!Everywhere(range.SuitsSplitSum())) break;
      Write(sums, out.row(y) + strip.x);
    }
    for (; y < strip.bottom; ++y)
      Write(Filter<WideSum>(from, in, arguments.box, strip.x, y, range), out.row(y) + strip.x);
  }
};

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
      {arguments.to[0].width, arguments.to[0].height, 1 + arguments.batch.renditions, 2, 8},
      arguments);
}

}  // namespace vmafd::ssim::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
