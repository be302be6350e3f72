// Small integer functions for host and device.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define VMAFD_HOST_DEVICE __host__ __device__ __forceinline__
// Keeps a function behind a branch, where the compiler might have every thread step through it.
#define VMAFD_RARELY_CALLED __host__ __device__ __noinline__ inline
#else
#define VMAFD_HOST_DEVICE inline
#define VMAFD_RARELY_CALLED inline
#endif

namespace vmafd {

// Divides by 2^bits, rounding halves up. Requires x + 2^(bits-1) to fit T.
template <typename T>
VMAFD_HOST_DEVICE constexpr T RoundShift(T x, int bits) {
  return (x + ((T{1} << bits) >> 1)) >> bits;
}
static_assert(RoundShift(6, 2) == 2 && RoundShift(-6, 2) == -1 && RoundShift(7, 0) == 7);

template <typename T>
VMAFD_HOST_DEVICE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
VMAFD_HOST_DEVICE constexpr T Max(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
VMAFD_HOST_DEVICE constexpr T Clamp(T x, T low, T high) {
  return Min(Max(x, low), high);
}

template <typename T>
VMAFD_HOST_DEVICE constexpr T Magnitude(T x) {
  return x < 0 ? -x : x;
}

VMAFD_HOST_DEVICE constexpr int DivideUp(int x, int divisor) { return (x + divisor - 1) / divisor; }

constexpr int CeilLog2(int64_t n) { return std::bit_width(static_cast<uint64_t>(n - 1)); }

// Every buffer, and every part carved from one, starts at a multiple of this.
inline constexpr size_t kAlignment = 256;

VMAFD_HOST_DEVICE constexpr size_t Aligned(size_t bytes, size_t alignment = kAlignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

// Mirrors an index at the ends of n samples without repeating them. An index too far out for one
// reflection gives some valid index, so that padding lanes read inside the plane.
VMAFD_HOST_DEVICE constexpr int Reflect(int i, int n) {
  i = Magnitude(i);
  return Max(Min(i, 2 * n - 2 - i), 0);
}
static_assert(Reflect(-2, 5) == 2 && Reflect(4, 5) == 4 && Reflect(5, 5) == 3);

}  // namespace vmafd
