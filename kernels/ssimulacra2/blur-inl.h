// SSIMULACRA2's blur and its maps, for both back ends.

#if defined(VMAFD_KERNELS_SSIMULACRA2_BLUR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIMULACRA2_BLUR_INL_H_
#undef VMAFD_KERNELS_SSIMULACRA2_BLUR_INL_H_
#else
#define VMAFD_KERNELS_SSIMULACRA2_BLUR_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/ssimulacra2/ssimulacra2_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssimulacra2::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// Charalampidis' recursive Gaussian, with a deviation of 1.5. It starts from zeros.
struct Oscillators {
  Floats last[3];
  Floats before[3];

  // `sum` is of the two inputs kSpan apart.
  VMAFD_LANES_INLINE Floats Step(Floats sum) {
    const Floats next[3] = {0x1.c4fa84p-5f * sum + 0x1.e6f0e2p+0f * last[0] - before[0],
                            -0x1.e1fd7ap-5f * sum + 0x1.2cf230p+0f * last[1] - before[1],
                            0x1.a8894ap-7f * sum - before[2]};
    VMAFD_UNROLL
    for (int i = 0; i < 3; ++i) {
      before[i] = last[i];
      last[i] = next[i];
    }
    return next[0] + next[1] + next[2];
  }
};

VMAFD_LANES_INLINE Floats StructureError(const Floats (&mean)[kBlurs]) {
  const Floats a = 1.0f - (mean[kX] - mean[kY]) * (mean[kX] - mean[kY]);
  const Floats n = 2.0f * (mean[kXY] - mean[kX] * mean[kY]) + 0.0009f;
  const Floats d = (mean[kXX] - mean[kX] * mean[kX]) + (mean[kYY] - mean[kY] * mean[kY]) + 0.0009f;
  return ((d - n) + (1.0f - a) * n) / d;
}

// Positive for ringing, and negative for blurring. It reads only the first two means.
VMAFD_LANES_INLINE Floats EdgeError(const Floats (&mean)[kBlurs], Floats x, Floats y) {
  // In floats this difference would move the score by some millionths.
  return Narrow(Absolute(Widen(y) - Widen(mean[kY])) - Absolute(Widen(x) - Widen(mean[kX]))) /
         (1.0f + Absolute(x - mean[kX]));
}

// One map's sums down a column.
struct MapSums {
  Wides plain;
  Wides fourth_powers;

  VMAFD_LANES_INLINE void Add(Floats error) {
    const Floats z = Larger(error, All(0));
    plain = plain + Widen(z);
    fourth_powers = fourth_powers + Widen(z * z * (z * z));
  }

  VMAFD_LANES_INLINE void Finish(const Arguments& arguments, int frame, const Job& job, int map,
                                 int x) const {
    Write(plain, arguments.column_sums(frame, job, map) + x);
    Write(fourth_powers, arguments.column_sums(frame, job, kMaps + map) + x);
  }
};

}  // namespace vmafd::ssimulacra2::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
