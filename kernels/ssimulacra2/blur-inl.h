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

VMAFD_LANES_INLINE Floats ToBlur(int blur, Floats x, Floats y) {
  return blur == kX ? x : (blur == kY ? y : (blur == kYY ? y : x) * (blur == kXX ? x : y));
}

// The way down a column.
template <int kCount>
struct Column {
  Oscillators oscillators[kCount];
  Wides sums[kSums];

  // Takes the next sums of blurred rows. `x` and `y` lie kLead rows further up. `keep(plane,
  // errors)` hears of the errors of structure, in plane 0, and of edges.
  template <typename Keep>
  VMAFD_LANES_INLINE void Step(const Floats (&in)[kCount], bool inside, Floats x, Floats y,
                               Keep keep) {
    Floats mean[kBlurs];
    VMAFD_UNROLL
    for (int blur = 0; blur < kCount; ++blur) mean[blur] = oscillators[blur].Step(in[blur]);
    if (!inside) return;
    if constexpr (kCount == kBlurs) {
      const Floats a = 1.0f - (mean[kX] - mean[kY]) * (mean[kX] - mean[kY]);
      const Floats n = 2.0f * (mean[kXY] - mean[kX] * mean[kY]) + 0.0009f;
      const Floats d =
          (mean[kXX] - mean[kX] * mean[kX]) + (mean[kYY] - mean[kY] * mean[kY]) + 0.0009f;
      const Floats structure = ((d - n) + (1.0f - a) * n) / d;
      Add(0, structure);
      keep(0, structure);
    }
    // In floats this difference would move the score by some millionths.
    const Floats edge =
        Narrow(Absolute(Widen(y) - Widen(mean[kY])) - Absolute(Widen(x) - Widen(mean[kX]))) /
        (1.0f + Absolute(x - mean[kX]));
    Add(1, edge);
    Add(2, 0.0f - edge);
    keep(1, edge);
  }

  VMAFD_LANES_INLINE void Add(int map, Floats value) {
    const Floats z = Larger(value, All(0));
    sums[map] = sums[map] + Widen(z);
    sums[kMaps + map] = sums[kMaps + map] + Widen(z * z * (z * z));
  }

  VMAFD_LANES_INLINE void Finish(const Arguments& arguments, int frame, const Job& job,
                                 int x) const {
    VMAFD_UNROLL
    for (int sum = 0; sum < kSums; ++sum)
      Write(sums[sum], arguments.column_sums(frame, job, sum) + x);
  }
};

}  // namespace vmafd::ssimulacra2::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
