// The GPU's half of lanes-inl.h: a thread has one lane.
#pragma once

#include <cstdint>

#include "kernels/common/warp.cuh"

#define VMAFD_BEFORE_LANES static_assert(true)
#define VMAFD_AFTER_LANES static_assert(true)
#define VMAFD_LANES on_gpu
#define VMAFD_LANES_INLINE __device__ __forceinline__
#define VMAFD_LANES_LAMBDA
#define VMAFD_UNROLL _Pragma("unroll")
#define VMAFD_UNROLL_WHOLE _Pragma("unroll")
#define VMAFD_UNROLL_ON_GPU _Pragma("unroll")

namespace vmafd::on_gpu {

inline constexpr int kLanes = 1;
using Floats = float;
using Wides = double;
using Ints = int32_t;
using Words = uint32_t;

VMAFD_LANES_INLINE Floats All(float value) { return value; }
VMAFD_LANES_INLINE Wides AllWide(double value) { return value; }
VMAFD_LANES_INLINE Ints AllInts(int value) { return value; }
VMAFD_LANES_INLINE Floats Positions(int first) { return first; }

template <typename T>
VMAFD_LANES_INLINE T Select(bool condition, T a, T b) {
  return condition ? a : b;
}
VMAFD_LANES_INLINE bool Both(bool a, bool b) { return a && b; }
VMAFD_LANES_INLINE bool Either(bool a, bool b) { return a || b; }
VMAFD_LANES_INLINE bool Everywhere(bool condition) { return condition; }
VMAFD_LANES_INLINE Floats Larger(Floats a, Floats b) { return fmaxf(a, b); }
VMAFD_LANES_INLINE Floats Smaller(Floats a, Floats b) { return fminf(a, b); }
VMAFD_LANES_INLINE Floats Absolute(Floats a) { return fabsf(a); }
VMAFD_LANES_INLINE Wides Absolute(Wides a) { return fabs(a); }
VMAFD_LANES_INLINE Floats Root(Floats a) { return sqrtf(a); }
VMAFD_LANES_INLINE Wides Root(Wides a) { return sqrt(a); }

VMAFD_LANES_INLINE Wides Widen(Wides a) { return a; }
VMAFD_LANES_INLINE Floats Narrow(Wides a) { return static_cast<float>(a); }
VMAFD_LANES_INLINE Floats ToFloats(Ints a) { return static_cast<float>(a); }
VMAFD_LANES_INLINE Ints Truncated(Floats a) { return static_cast<Ints>(a); }
VMAFD_LANES_INLINE Ints Bits(Floats a) { return __float_as_int(a); }
VMAFD_LANES_INLINE Floats FromBits(Ints a) { return __int_as_float(a); }

template <int kBits>
VMAFD_LANES_INLINE Ints ShiftedDown(Ints a) {
  return a >> kBits;
}
VMAFD_LANES_INLINE Words LowHalf(Words a) { return a & 0xffff; }
VMAFD_LANES_INLINE Words HighHalf(Words a) { return a >> 16; }
VMAFD_LANES_INLINE Ints Third(Ints a) { return static_cast<uint32_t>(a) / 3; }

template <typename Function>
VMAFD_LANES_INLINE Floats EachLane(Floats a, Function function) {
  return function(a);
}

VMAFD_LANES_INLINE Floats Lookup(const float* table, Ints index) { return __ldg(table + index); }

template <typename T, typename Column>
VMAFD_LANES_INLINE Floats Gathered(const T* row, int x, Column column) {
  return row[column(x)];
}

template <typename T, typename Border>
VMAFD_LANES_INLINE Floats Samples(const T* row, int x, int, int, Border border) {
  return row[border(x)];
}

template <typename T>
VMAFD_LANES_INLINE Floats SamplesOr0(const T* row, int x, int width) {
  return static_cast<unsigned>(x) < width ? row[x] : T{0};
}

template <typename T>
VMAFD_LANES_INLINE Words WordsOr0(const T* row, int x, int width) {
  return static_cast<unsigned>(x) < width ? row[x] : T{0};
}

struct Around {
  Floats before;
  Floats at;
  Floats after;
};

template <typename Load>
VMAFD_LANES_INLINE Around AroundHalf(int x, Load load) {
  return {load(x / 2 - 1), load(x / 2), load(x / 2 + 1)};
}
VMAFD_LANES_INLINE bool IsOdd(int x) { return x % 2 != 0; }

VMAFD_LANES_INLINE Floats Read(const float* from) { return *from; }
VMAFD_LANES_INLINE void Write(Floats a, float* to) { *to = a; }
VMAFD_LANES_INLINE void Write(Wides a, double* to) { *to = a; }

VMAFD_LANES_INLINE void AddLanes(int64_t& sum, Wides whole) {
  AddWarpToSum(&sum, static_cast<int64_t>(whole));
}

template <int kShift>
VMAFD_LANES_INLINE void AddLanes(int64_t& sum, Ints high, Ints low) {
  AddWarpToSum(&sum, (int64_t{high} << kShift) + low);
}

VMAFD_LANES_INLINE void RaiseToLargest(int32_t& bits, Floats values) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    values = Larger(values, __shfl_xor_sync(kWholeWarp, values, distance));
  if (Lane() == 0) atomicMax(&bits, Bits(values));
}

}  // namespace vmafd::on_gpu
