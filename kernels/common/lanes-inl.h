// Float arithmetic that is written once: on a Highway vector on the CPU, and on one value in a GPU
// thread. Included once for each instruction set. No operation here may meet a NaN that matters.

#if defined(VMAFD_KERNELS_COMMON_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_LANES_INL_H_
#undef VMAFD_KERNELS_COMMON_LANES_INL_H_
#else
#define VMAFD_KERNELS_COMMON_LANES_INL_H_
#endif

#ifdef __CUDACC__

// Code on lanes lies between these two, in the namespace vmafd::NAME::VMAFD_LANES.
#define VMAFD_BEFORE_LANES static_assert(true)
#define VMAFD_AFTER_LANES static_assert(true)
#define VMAFD_LANES on_gpu
#define VMAFD_LANES_INLINE __device__ __forceinline__

namespace vmafd::on_gpu {

using Floats = float;
using Wides = double;

VMAFD_LANES_INLINE Floats All(float value) { return value; }
VMAFD_LANES_INLINE Wides AllWide(double value) { return value; }
VMAFD_LANES_INLINE Floats Select(bool condition, Floats a, Floats b) { return condition ? a : b; }
VMAFD_LANES_INLINE bool Both(bool a, bool b) { return a && b; }
VMAFD_LANES_INLINE Floats Larger(Floats a, Floats b) { return fmaxf(a, b); }
VMAFD_LANES_INLINE Floats Smaller(Floats a, Floats b) { return fminf(a, b); }
VMAFD_LANES_INLINE Floats Absolute(Floats a) { return fabsf(a); }

// A positive, normal value is Mantissa * 2^Exponent, with a mantissa in [1, 2).
VMAFD_LANES_INLINE Floats Exponent(Floats a) { return (__float_as_int(a) >> 23) - 127; }
VMAFD_LANES_INLINE Floats Mantissa(Floats a) {
  return __int_as_float((__float_as_int(a) & 0x7fffff) | 0x3f800000);
}

// Widens a and b, and rounds the function's result.
template <typename Function>
VMAFD_LANES_INLINE Floats InDouble(Floats a, Floats b, Function function) {
  return static_cast<float>(function(Wides{a}, Wides{b}));
}

// Applies a scalar function to each lane.
template <typename Function>
VMAFD_LANES_INLINE Floats EachLane(Floats a, Function function) {
  return function(a);
}

}  // namespace vmafd::on_gpu

#else

#include "kernels/common/simd-inl.h"

#define VMAFD_BEFORE_LANES HWY_BEFORE_NAMESPACE()
#define VMAFD_AFTER_LANES HWY_AFTER_NAMESPACE()
#define VMAFD_LANES HWY_NAMESPACE
#define VMAFD_LANES_INLINE HWY_INLINE

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {

using Floats = F32;
using Wides = F64;
using Truths = hn::Mask<decltype(kF32)>;

HWY_INLINE Floats All(float value) { return hn::Set(kF32, value); }
HWY_INLINE Wides AllWide(double value) { return hn::Set(kF64, value); }
HWY_INLINE Floats Select(Truths condition, Floats a, Floats b) {
  return hn::IfThenElse(condition, a, b);
}
HWY_INLINE Truths Both(Truths a, Truths b) { return hn::And(a, b); }
HWY_INLINE Floats Larger(Floats a, Floats b) { return hn::Max(a, b); }
HWY_INLINE Floats Smaller(Floats a, Floats b) { return hn::Min(a, b); }
HWY_INLINE Floats Absolute(Floats a) { return hn::Abs(a); }

HWY_INLINE Floats Exponent(Floats a) {
  return hn::ConvertTo(kF32, hn::Sub(hn::ShiftRight<23>(hn::BitCast(kI32, a)), hn::Set(kI32, 127)));
}
HWY_INLINE Floats Mantissa(Floats a) {
  return hn::OrAnd(All(1), a, hn::BitCast(kF32, hn::Set(kI32, 0x7fffff)));
}

template <typename Function>
HWY_INLINE Floats InDouble(Floats a, Floats b, Function function) {
  const hn::Half<decltype(kF32)> half;
  return hn::Combine(
      kF32, hn::DemoteTo(half, function(hn::PromoteUpperTo(kF64, a), hn::PromoteUpperTo(kF64, b))),
      hn::DemoteTo(half, function(hn::PromoteLowerTo(kF64, a), hn::PromoteLowerTo(kF64, b))));
}

template <typename Function>
HWY_INLINE Floats EachLane(Floats a, Function function) {
  float values[kLanes];
  hn::StoreU(a, kF32, values);
  for (float& value : values) value = function(value);
  return hn::LoadU(kF32, values);
}

}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
