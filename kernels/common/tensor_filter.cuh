// Exact separable filters on the integer tensor cores.
//
// A filter of up to 17 taps turns 32 samples into 16: a product with a banded 16x32 matrix. Taps
// and samples are cut into bytes, each pair of bytes is one 8-bit matrix product, and the partial
// sums are shifted together, so nothing is rounded.
//
// A warp walks along a band of 16 rows, 16 columns a step. The vertical pass leaves its results in
// the very lanes from which the horizontal pass takes its operands, so they stay in registers.
// With lane = 4g + t:
//
//   Samples    columns 2g and 2g + 1 of the step; rows 4t..4t+3 and 16+4t..16+4t+3 of the 32 that
//              start kHalo above the band
//   Vertical   columns 4t..4t+3 of the step; rows g and 8 + g of the band, its two halves
//   Result     columns g and 8 + g of the 16 centred in the last two steps; rows 2t and 2t + 1 of
//              a half
#pragma once

#include <cstdint>

#include "kernels/common/arithmetic.h"
#include "kernels/common/launcher.h"
#include "kernels/common/warp.cuh"

namespace vmafd::tensor {

inline constexpr int kTile = 16;
inline constexpr int kHalo = 8;
inline constexpr int kWarpsPerBlock = 4;
inline constexpr int kThreads = kWarpsPerBlock * kWarpSize;

// A 16x32 matrix of bytes, as each lane holds it.
struct alignas(16) Matrix {
  uint32_t lane[kWarpSize][4];
};

// The matrix whose bytes `entry(row, column)` gives.
template <typename Entry>
constexpr Matrix MakeMatrix(Entry entry) {
  Matrix matrix{};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int word = 0; word < 4; ++word) {
      for (int byte = 0; byte < 4; ++byte) {
        const uint32_t value = entry(lane / 4 + word % 2 * 8, lane % 4 * 4 + word / 2 * 16 + byte);
        matrix.lane[lane][word] |= (value & 0xff) << (8 * byte);
      }
    }
  }
  return matrix;
}

// One byte of the taps of a filter with an output at every sample. `tap(k)` is the weight at
// offset k from the centre, and 0 beyond the filter.
template <typename Tap>
constexpr Matrix FilterMatrix(Tap tap, int byte) {
  return MakeMatrix([=](int row, int column) { return tap(column - kHalo - row) >> (8 * byte); });
}

// A filter with an output at every second sample. Its 8 outputs leave room for both bytes.
template <typename Tap>
constexpr Matrix HalvingMatrix(Tap tap) {
  return MakeMatrix(
      [=](int row, int column) { return tap(column - kHalo - row % 8 * 2) >> (row / 8 * 8); });
}

__device__ __forceinline__ uint4 LoadMatrix(const Matrix& matrix) {
  return *reinterpret_cast<const uint4*>(matrix.lane[Lane()]);
}

struct Taps {
  uint4 low;
  uint4 high;
};

// Four values, one register for each of their bytes.
template <int kBytes>
struct Packed {
  uint32_t byte[kBytes];
};

template <int kBytes>
__device__ __forceinline__ Packed<kBytes> Pack(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const uint32_t ab = __byte_perm(a, b, 0x5140);
  const uint32_t cd = __byte_perm(c, d, 0x5140);
  Packed<kBytes> packed;
  packed.byte[0] = __byte_perm(ab, cd, 0x5410);
  if constexpr (kBytes > 1) packed.byte[1] = __byte_perm(ab, cd, 0x7632);
  if constexpr (kBytes > 2) {
    const uint32_t upper_ab = __byte_perm(a, b, 0x7362);
    const uint32_t upper_cd = __byte_perm(c, d, 0x7362);
    packed.byte[2] = __byte_perm(upper_ab, upper_cd, 0x5410);
    if constexpr (kBytes > 3) packed.byte[3] = __byte_perm(upper_ab, upper_cd, 0x7632);
  }
  return packed;
}

// Bytes kFirst and kFirst + 1 of four values: a shift that costs nothing.
template <int kFirst>
__device__ __forceinline__ Packed<2> PackFrom(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const uint32_t ab = __byte_perm(a, b, 0x5140 + 0x1111 * kFirst);
  const uint32_t cd = __byte_perm(c, d, 0x5140 + 0x1111 * kFirst);
  return {__byte_perm(ab, cd, 0x5410), __byte_perm(ab, cd, 0x7632)};
}

// A lane's four results of a matrix product.
struct Quad {
  uint32_t v[4];
};

__device__ __forceinline__ Quad Splat(uint32_t value) { return {value, value, value, value}; }

// sum + matrix x (first, second), where those are the lane's bytes of the two halves of the 32.
__device__ __forceinline__ Quad Multiply(uint4 matrix, uint32_t first, uint32_t second, Quad sum) {
#if __CUDA_ARCH__ >= 800
  Quad out;
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%10,%11,%12,%13};"
      : "=r"(out.v[0]), "=r"(out.v[1]), "=r"(out.v[2]), "=r"(out.v[3])
      : "r"(matrix.x), "r"(matrix.y), "r"(matrix.z), "r"(matrix.w), "r"(first), "r"(second),
        "r"(sum.v[0]), "r"(sum.v[1]), "r"(sum.v[2]), "r"(sum.v[3]));
  return out;
#else
  // Turing multiplies a quarter of the matrix at a time, in the same lanes.
  const auto quarter = [](uint32_t a, uint32_t b, uint32_t& c0, uint32_t& c1) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(c0), "+r"(c1)
        : "r"(a), "r"(b));
  };
  quarter(matrix.x, first, sum.v[0], sum.v[1]);
  quarter(matrix.y, first, sum.v[2], sum.v[3]);
  quarter(matrix.z, second, sum.v[0], sum.v[1]);
  quarter(matrix.w, second, sum.v[2], sum.v[3]);
  return sum;
#endif
}

// The products whose weight is 256^kPlace.
template <int kPlace, int kBytes>
__device__ __forceinline__ Quad Place(const Taps& taps, const Packed<kBytes>& first,
                                      const Packed<kBytes>& second, Quad sum = {}) {
  if constexpr (kPlace < kBytes) {
    sum = Multiply(taps.low, first.byte[kPlace], second.byte[kPlace], sum);
  }
  if constexpr (kPlace > 0 && kPlace <= kBytes) {
    sum = Multiply(taps.high, first.byte[kPlace - 1], second.byte[kPlace - 1], sum);
  }
  return sum;
}

// Places kFirst to kLast put together, plus `start`, modulo 2^32.
template <int kFirst, int kLast, int kBytes>
__device__ __forceinline__ Quad Places(const Taps& taps, const Packed<kBytes>& first,
                                       const Packed<kBytes>& second, Quad start = {}) {
  Quad sum = Place<kFirst>(taps, first, second, start);
  if constexpr (kFirst < kLast) {
    const Quad upper = Places<kFirst + 1, kLast>(taps, first, second);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum.v[i] += upper.v[i] * 256;
  }
  return sum;
}

// The filter's sum plus `start`, for values of one or two bytes.
template <int kBytes>
__device__ __forceinline__ Quad Filter(const Taps& taps, const Packed<kBytes>& first,
                                       const Packed<kBytes>& second, uint32_t start = 0) {
  static_assert(kBytes <= 2);
  return Places<0, kBytes>(taps, first, second, Splat(start));
}

// RoundShift(sum, shift) of a sum of up to 48 bits. `shift` is from 1 to 16.
template <int kBytes>
__device__ __forceinline__ Quad FilterAndRound(const Taps& taps, const Packed<kBytes>& first,
                                               const Packed<kBytes>& second, int shift) {
  const Quad lower = Places<0, 1>(taps, first, second, Splat(1u << (shift - 1)));
  Quad sum = Places<2, kBytes>(taps, first, second);
#pragma unroll
  for (int i = 0; i < 4; ++i) sum.v[i] = (sum.v[i] << (16 - shift)) + (lower.v[i] >> shift);
  return sum;
}

// A lane's two sums, plus `start`, of a halving filter. They lie as the first two of a Quad do.
template <int kBytes>
__device__ __forceinline__ uint2 Halve(uint4 matrix, const Packed<kBytes>& first,
                                       const Packed<kBytes>& second, uint32_t start) {
  uint2 sum = {start, start};
#pragma unroll
  for (int byte = 0; byte < kBytes; ++byte) {
    const Quad part = Multiply(matrix, first.byte[byte], second.byte[byte], {});
    sum.x += (part.v[0] + part.v[2] * 256) << (8 * byte);
    sum.y += (part.v[1] + part.v[3] * 256) << (8 * byte);
  }
  return sum;
}

// The part of a plane that one warp filters: some steps along one band.
struct Strip {
  int left;
  int top;
  int steps;
};

// How a plane is cut into strips.
struct Strips {
  int tiles_across;
  int bands;
  int steps;
  int per_band;

  // `planes` is the number of such planes in the launch.
  static Strips Cut(const Launcher& launcher, int width, int height, int planes) {
    Strips strips{DivideUp(width, kTile), DivideUp(height, kTile)};
    // A strip starts with a vertical pass that gives no result, so long ones are cheaper. Sums of
    // 32 bits in a lane hold 64 steps' terms of 16 bits with room to spare.
    strips.steps = launcher.PieceLength(strips.tiles_across, strips.bands * planes, 2, 64);
    strips.per_band = DivideUp(strips.tiles_across, strips.steps);
    return strips;
  }

  int blocks() const { return DivideUp(bands * per_band, kWarpsPerBlock); }

  // This warp's strip. It has no steps if the warp is one too many. Neighbouring warps take
  // neighbouring bands, whose rows overlap.
  __device__ __forceinline__ Strip OfWarp() const {
    const int index = WarpInGrid();
    const int first = index / bands * steps;
    return {first * kTile, index % bands * kTile, Clamp(tiles_across - first, 0, steps)};
  }
};

// A lane's samples of one step: two neighbouring columns of 8 rows, each row in one word.
template <typename T>
struct Samples {
  static constexpr int kBits = 8 * sizeof(T);
  uint32_t row[8];

  __device__ __forceinline__ uint32_t at(int i, int column) const {
    return column == 0 ? row[i] & ((1u << kBits) - 1) : row[i] >> kBits;
  }

  // Rows 4 * half to 4 * half + 3 of one column.
  __device__ __forceinline__ Packed<sizeof(T)> Column(int half, int column) const {
    const uint32_t* r = row + 4 * half;
    if constexpr (sizeof(T) == 1) {
      return {Pack<2>(r[0], r[1], r[2], r[3]).byte[column]};
    } else {
      return column == 0 ? PackFrom<0>(r[0], r[1], r[2], r[3])
                         : PackFrom<2>(r[0], r[1], r[2], r[3]);
    }
  }
};

template <typename T>
struct SamplesOfTwo {
  Samples<T> first;
  Samples<T> second;
};

// Reads the steps of one band of two planes of one shape, reflected at their edges.
template <typename T>
class BandReader {
 public:
  __device__ __forceinline__ BandReader(const T* first, const T* second, int width, int height,
                                        int pitch, int top)
      : first_(first), second_(second), width_(width), paired_(pitch % 2 == 0) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      row_[i] = Reflect(top - kHalo + i / 4 * 16 + Lane() % 4 * 4 + i % 4, height) *
                (paired_ ? pitch / 2 : pitch);
    }
  }

  // The 16 columns from `left`, which is even. All the loads are under way at once.
  __device__ __forceinline__ SamplesOfTwo<T> Read(int left) const {
    const int column = left + Lane() / 4 * 2;
    if (paired_ && left >= 0 && left + kTile <= width_)
      return {ReadPairs(first_ + column), ReadPairs(second_ + column)};
    return {ReadReflected(first_, column), ReadReflected(second_, column)};
  }

 private:
  __device__ __forceinline__ Samples<T> ReadPairs(const T* column) const {
    using Pair = std::conditional_t<sizeof(T) == 1, uint16_t, uint32_t>;
    Samples<T> samples;
#pragma unroll
    for (int i = 0; i < 8; ++i)
      samples.row[i] = __ldg(reinterpret_cast<const Pair*>(column) + row_[i]);
    return samples;
  }

  __device__ __forceinline__ Samples<T> ReadReflected(const T* plane, int column) const {
    const T* even = plane + Reflect(column, width_);
    const T* odd = plane + Reflect(column + 1, width_);
    Samples<T> samples;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const uint32_t row = row_[i] << paired_;
      samples.row[i] = __ldg(even + row) | __ldg(odd + row) << Samples<T>::kBits;
    }
    return samples;
  }

  const T* first_;
  const T* second_;
  int width_;
  bool paired_;
  // Where rows start: in pairs of samples if `paired_`, which saves an instruction on each load.
  uint32_t row_[8];
};

// The vertical results of one step for both halves of the band, from those of its even and odd
// columns, ready for the horizontal pass.
template <int kBytes>
struct Vertical {
  Packed<kBytes> half[2];
};

template <int kBytes>
__device__ __forceinline__ Vertical<kBytes> Gather(const Quad& even, const Quad& odd) {
  return {Pack<kBytes>(even.v[0], odd.v[0], even.v[1], odd.v[1]),
          Pack<kBytes>(even.v[2], odd.v[2], even.v[3], odd.v[3])};
}

// Whether result `i` of a half of the tile at (left, top) lies inside the plane.
__device__ __forceinline__ bool Inside(int left, int top, int half, int i, int width, int height) {
  return left + Lane() / 4 + i / 2 * 8 < width && top + half * 8 + Lane() % 4 * 2 + i % 2 < height;
}

}  // namespace vmafd::tensor
