// PSNR-HVS of one block in each lane.

#if defined(VMAFD_KERNELS_PSNR_HVS_PSNR_HVS_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_PSNR_HVS_PSNR_HVS_MATH_INL_H_
#undef VMAFD_KERNELS_PSNR_HVS_PSNR_HVS_MATH_INL_H_
#else
#define VMAFD_KERNELS_PSNR_HVS_PSNR_HVS_MATH_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/psnr_hvs/psnr_hvs_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::psnr_hvs::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// Toward zero.
VMAFD_LANES_INLINE Ints Half(Ints a) { return ShiftedDown<1>(a - ShiftedDown<31>(a)); }

template <int kBits>
VMAFD_LANES_INLINE Ints Times(Ints a, int multiplier) {
  return ShiftedDown<kBits>(a * multiplier + (1 << (kBits - 1)));
}

// A DCT by integer lifting, in place, of the values `kStride` apart.
template <int kStride>
VMAFD_LANES_INLINE void Transform(Ints* x) {
  const auto at = [x](int i) VMAFD_LANES_LAMBDA -> Ints& { return x[i * kStride]; };
  const Ints a = at(0) - at(7);
  const Ints b = at(1) + at(6);
  const Ints c = at(2) - at(5);
  const Ints d = at(3) + at(4);
  const Ints even = at(0) - Half(a) + Half(d);
  const Ints odd = Half(b) - at(2) + Half(c);
  Ints v = at(6) - Half(b);
  Ints u = c + Times<15>(v, 19195);
  v = v + Times<14>(u, 11585);
  u = u - Times<13>(v, 7489);
  const Ints g = Half(v) - Half(d) + at(4);
  const Ints k = Half(a) - u;

  at(0) = even - Times<15>(odd - b, 13573);
  at(4) = odd - b + Times<14>(at(0), 11585);
  at(0) = at(0) - Times<15>(at(4), 13573);
  at(6) = even - d - Times<15>(odd, 21895);
  at(2) = odd + Times<14>(at(6), 15137);
  at(6) = at(6) - Times<15>(at(2), 21895);
  at(7) = g + Times<15>(a - k, 3227);
  at(1) = a - k - Times<15>(at(7), 6393);
  at(7) = at(7) + Times<15>(at(1), 3227);
  at(5) = v - g + Times<13>(k, 2485);
  at(3) = k - Times<15>(at(5), 18205);
  at(5) = at(5) + Times<13>(at(3), 2485);
}

// Calls `body(row, column)` in raster order.
template <typename Body>
VMAFD_LANES_INLINE void EachPlace(Body body) {
  VMAFD_UNROLL
  for (int row = 0; row < kSide; ++row) {
    VMAFD_UNROLL
    for (int column = 0; column < kSide; ++column) body(row, column);
  }
}

// Transforms `sample(row, column)`, and returns how much error the block's texture hides.
template <typename Sample>
VMAFD_LANES_INLINE Floats Analyse(Sample sample, const Weight* weights,
                                  Ints (&coefficients)[kTerms]) {
  // Of the quadrants, down and then across, and of the whole.
  Floats means[5] = {};
  Floats variances[5] = {};
  Floats samples[kTerms];
  const auto quadrant = [](int row, int column) { return row / 4 + column / 4 * 2; };
  EachPlace([&](int row, int column) VMAFD_LANES_LAMBDA {
    samples[row * kSide + column] = sample(row, column);
    means[quadrant(row, column)] =
        means[quadrant(row, column)] + samples[row * kSide + column] * (1.0f / 16);
  });
  means[4] = (means[0] + means[1] + means[2] + means[3]) * 0.25f;
  EachPlace([&](int row, int column) VMAFD_LANES_LAMBDA {
    const Floats value = samples[row * kSide + column];
    const int part = quadrant(row, column);
    variances[part] = variances[part] + (value - means[part]) * (value - means[part]);
    variances[4] = variances[4] + (value - means[4]) * (value - means[4]);
    coefficients[row * kSide + column] = Truncated(value);
  });
  constexpr auto kOfQuadrant = static_cast<float>(16.0 / 15);
  const Floats whole = variances[4] * static_cast<float>(64.0 / 63);
  const Floats parts = variances[0] * kOfQuadrant + variances[1] * kOfQuadrant +
                       variances[2] * kOfQuadrant + variances[3] * kOfQuadrant;

  VMAFD_UNROLL
  for (int i = 0; i < kSide; ++i) Transform<kSide>(coefficients + i);
  VMAFD_UNROLL
  for (int i = 0; i < kSide; ++i) Transform<1>(coefficients + i * kSide);
  Floats energy = All(0);
  EachPlace([&](int row, int column) VMAFD_LANES_LAMBDA {
    const int i = row * kSide + column;
    if (i > 0) energy = energy + ToFloats(coefficients[i] * coefficients[i]) * weights[i].mask;
  });
  return Root(energy * Select(whole > 0.0f, parts / whole, All(0))) * (1.0f / 32);
}

// Calls `take(i, term)` for each coefficient. `sample(picture, row, column)` reads the blocks.
template <typename Sample, typename Take>
VMAFD_LANES_INLINE void EachTerm(Sample sample, const Weight* weights, Take take) {
  Ints coefficients[2][kTerms];
  Floats mask = All(0);
  VMAFD_UNROLL
  for (int picture = 0; picture < 2; ++picture) {
    mask = Larger(mask, Analyse([&](int row, int column)
                                    VMAFD_LANES_LAMBDA { return sample(picture, row, column); },
                                weights, coefficients[picture]));
  }
  EachPlace([&](int row, int column) VMAFD_LANES_LAMBDA {
    const int i = row * kSide + column;
    const Floats error = Absolute(ToFloats(coefficients[0][i] - coefficients[1][i]));
    const Floats seen =
        (i == 0 ? error : Larger(error - mask / weights[i].mask, All(0))) * weights[i].error;
    take(i, seen * seen);
  });
}

}  // namespace vmafd::psnr_hvs::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
