// The ways to add up a filter's products. In libvmaf's float filters each product is rounded to a
// float, and the products are added in a double, from the first tap on.

#if defined(VMAFD_KERNELS_SSIM_SUMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIM_SUMS_INL_H_
#undef VMAFD_KERNELS_SSIM_SUMS_INL_H_
#else
#define VMAFD_KERNELS_SSIM_SUMS_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/planes/planes.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssim::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// The samples that the float metrics take are on the scale of 8 bits.
template <typename T>
VMAFD_LANES_INLINE Floats Scaled(Floats samples, const planes::View<T>& view) {
  return sizeof(T) == 2 ? samples * view.unit : samples;
}

struct WordSum {
  Words total;

  static VMAFD_LANES_INLINE WordSum Of(Words term, float) { return {term}; }
  VMAFD_LANES_INLINE WordSum Plus(Words term) const { return {total + term}; }
  VMAFD_LANES_INLINE Words Total(float) const { return total; }
};

struct WideSum {
  static constexpr bool kTakesAnySamples = true;

  Wides total;

  static VMAFD_LANES_INLINE WideSum Of(Floats term, float) { return {Widen(term)}; }
  VMAFD_LANES_INLINE WideSum Plus(Floats term) const { return {total + Widen(term)}; }
  VMAFD_LANES_INLINE Floats Total(float) const { return Narrow(total); }
};

// The same bits without doubles. `high` starts from an offset that no term's exponent exceeds, so
// what each addition rounds away can be had exactly, and goes to `low`. While `low` needs no more
// than 24 bits, the two hold the true sum, as a double would, and Total rounds it once.
struct SplitSum {
  static constexpr bool kTakesAnySamples = false;

  Floats high;
  Floats low;

  static VMAFD_LANES_INLINE SplitSum Of(Floats term, float offset) {
    const Floats sum = term + offset;
    return {sum, term - (sum - offset)};
  }
  VMAFD_LANES_INLINE SplitSum Plus(Floats term) const {
    const Floats sum = high + term;
    return {sum, low + (term - (sum - high))};
  }
  VMAFD_LANES_INLINE Floats Total(float offset) const { return high - offset + low; }
};

// Tells whether samples lie from 7 to 300, which each filter shows to be enough for SplitSum. That
// takes in limited range, with room for the ringing of encoders and of the pyramid.
template <typename T>
class SampleRange {
 public:
  VMAFD_LANES_INLINE SampleRange() : least_(All(kGreatest)), greatest_(All(0)) {}

  VMAFD_LANES_INLINE void Add(Floats samples) {
    least_ = Smaller(least_, samples);
    if constexpr (std::is_same_v<T, float>) greatest_ = Larger(greatest_, samples);
  }
  VMAFD_LANES_INLINE auto SuitsSplitSum() const {
    return Both(least_ >= All(kLeast), greatest_ <= All(kGreatest));
  }

 private:
  static constexpr float kLeast = 7;
  static constexpr float kGreatest = 300;

  Floats least_;
  Floats greatest_;
};

}  // namespace vmafd::ssim::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
