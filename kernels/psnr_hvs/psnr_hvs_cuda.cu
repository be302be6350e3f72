// PSNR-HVS on the GPU. A thread takes a block, and a warp a group.
//
// The one chain of float additions is worked out in parallel, with the same bits. No term is
// negative, so while a sum keeps its exponent each term advances its bits by a whole number, which
// depends on their last bit alone. Such advances compose. Each group works out its own for the
// exponent that the sum probably has by then, and only where that is wrong are terms added singly.

#include "kernels/psnr_hvs/psnr_hvs_math-inl.h"

namespace vmafd::psnr_hvs {
namespace {

static_assert(kGroupBlocks == kWarpSize && kRunGroups == kWarpSize);
constexpr int kThreads = 2 * kWarpSize;

constexpr int kFractionBits = 23;
// An advance of this much changes the exponent of any sum.
constexpr uint32_t kOverflow = 1 << kFractionBits;

// What some terms add to the bits of a sum that are even, or odd.
struct Advance {
  uint32_t even;
  uint32_t odd;

  __device__ uint32_t From(uint32_t bits) const { return bits & 1 ? odd : even; }
  __device__ Advance Then(const Advance& next) const {
    return {Min(even + next.From(even), kOverflow), Min(odd + next.From(odd + 1), kOverflow)};
  }
};

__device__ __forceinline__ uint32_t AddAll(uint32_t bits, const float (&terms)[kTerms]) {
  float sum = __uint_as_float(bits);
#pragma unroll
  for (const float term : terms) sum += term;
  return __float_as_uint(sum);
}

__device__ __forceinline__ Advance AdvanceOf(const float (&terms)[kTerms], uint32_t exponent) {
  const uint32_t bits = exponent << kFractionBits;
  return {Min(AddAll(bits, terms) - bits, kOverflow),
          Min(AddAll(bits + 1, terms) - bits - 1, kOverflow)};
}

// Of the lanes up to and with this one.
__device__ __forceinline__ Advance Scan(Advance advance) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const Advance before = {__shfl_up_sync(kWholeWarp, advance.even, distance),
                            __shfl_up_sync(kWholeWarp, advance.odd, distance)};
    if (Lane() >= distance) advance = before.Then(advance);
  }
  return advance;
}

// Adds each lane's terms to a sum's bits, in order. `advance(exponent)` is the lane's own, and the
// whole warp calls `add(bits, lane)` for a lane whose advance overflows.
template <typename AdvanceAt, typename Add>
__device__ __forceinline__ uint32_t AddLanesInOrder(uint32_t bits, AdvanceAt advance, Add add) {
  for (int first = 0; first < kWarpSize; ++first) {
    const uint32_t exponent = bits >> kFractionBits;
    const uint32_t after = bits + Scan(Lane() < first ? Advance{} : advance(exponent)).From(bits);
    const uint32_t overflowed = __ballot_sync(kWholeWarp, after >> kFractionBits != exponent);
    first = overflowed == 0 ? kWarpSize : __ffs(overflowed) - 1;
    if (first > 0) bits = __shfl_sync(kWholeWarp, after, first - 1);
    if (first < kWarpSize) bits = add(bits, first);
  }
  return bits;
}

__device__ __forceinline__ float RoughSum(float term) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    term += __shfl_xor_sync(kWholeWarp, term, distance);
  return term;
}

__device__ __forceinline__ void ReadTerms(const Group& group, float (&terms)[kTerms]) {
#pragma unroll
  for (int i = 0; i < kTerms; ++i) terms[i] = group.terms[i][Lane()];
}

// One plane of the block's frame and rendition.
struct Subject {
  int plane;
  Group* groups;
  float* runs;

  __device__ Subject(const Arguments& arguments, int plane)
      : plane(plane),
        groups(arguments.batch.scratch.pair<Group>(blockIdx.y, blockIdx.z) +
               arguments.first_group(plane)),
        runs(arguments.batch.cells.pair<float>(blockIdx.y, blockIdx.z) +
             plane * arguments.runs_for_each_plane()) {}

  // That of the warp's group.
  __device__ explicit Subject(const Arguments& arguments)
      : Subject(arguments, (WarpInGrid() >= arguments.first_group(1)) +
                               (WarpInGrid() >= arguments.first_group(2))) {}
};

template <typename T>
__global__ void __launch_bounds__(kThreads) PsnrHvs(const __grid_constant__ Arguments arguments) {
  if (WarpInGrid() >= arguments.first_group(3)) return;
  const auto [plane, groups, runs] = Subject(arguments);
  const int index = WarpInGrid() - arguments.first_group(plane);
  const bool inside = index * kGroupBlocks + Lane() < arguments.blocks(plane);
  const int block = inside ? index * kGroupBlocks + Lane() : 0;
  const int pitch = arguments.planes[0][plane].pitch;
  const T* corners[2];
#pragma unroll
  for (int picture = 0; picture < 2; ++picture) {
    corners[picture] = arguments.planes[picture][plane]
                           .view<T>(arguments.batch, blockIdx.y, blockIdx.z)
                           .row(block / arguments.across(plane) * kStep) +
                       block % arguments.across(plane) * kStep;
  }
  Group& group = groups[index];
  float total = 0;
  on_gpu::EachTerm(
      [&](int picture, int row, int column) -> float {
        return __ldg(corners[picture] + row * pitch + column);
      },
      arguments.weights(plane),
      [&](int i, float term) { total += group.terms[i][Lane()] = inside ? term : 0; });
  total = RoughSum(total);
  if (Lane() > 0) return;
  group.total = total;
  // The order of these additions can change a guess, but no result.
  atomicAdd(&runs[index / kRunGroups], total);
}

__global__ void __launch_bounds__(kThreads)
    PsnrHvsAdvance(const __grid_constant__ Arguments arguments) {
  if (WarpInGrid() >= arguments.first_group(3)) return;
  const auto [plane, groups, runs] = Subject(arguments);
  const int index = WarpInGrid() - arguments.first_group(plane);
  Group& group = groups[index];
  float terms[kTerms];
  ReadTerms(group, terms);
  float before = Lane() < index % kRunGroups ? groups[index - 1 - Lane()].total : 0;
  for (int run = Lane(); run < index / kRunGroups; run += kWarpSize) before += runs[run];
  // Raised a little, so that the two exponents cover a drift either way.
  const uint32_t exponent = Max(__float_as_uint(RoughSum(before) * 1.05f) >> kFractionBits, 1u);
#pragma unroll
  for (int below = 0; below < 2; ++below) {
    const Advance advance = Scan(AdvanceOf(terms, exponent - below));
    if (Lane() + 1 < kWarpSize) continue;
    group.exponent = exponent;
    group.advances[below][0] = advance.even;
    group.advances[below][1] = advance.odd;
  }
}

// A warp takes a plane.
__global__ void __launch_bounds__(kWarpSize)
    PsnrHvsSum(const __grid_constant__ Arguments arguments) {
  const Subject subject(arguments, blockIdx.x);
  const int count = arguments.groups(subject.plane);
  uint32_t bits = 0;
  for (int first = 0; first < count; first += kWarpSize) {
    const Group& own = subject.groups[Min(first + Lane(), count - 1)];
    const bool empty = first + Lane() >= count || own.total == 0;
    const uint32_t guess = own.exponent;
    const Advance advances[2] = {{own.advances[0][0], own.advances[0][1]},
                                 {own.advances[1][0], own.advances[1][1]}};
    const auto advance = [&](uint32_t exponent) {
      if (empty) return Advance{};
      return exponent == guess
                 ? advances[0]
                 : (exponent + 1 == guess ? advances[1] : Advance{kOverflow, kOverflow});
    };
    bits = AddLanesInOrder(bits, advance, [&](uint32_t start, int lane) {
      float terms[kTerms];
      ReadTerms(subject.groups[first + lane], terms);
      return AddLanesInOrder(
          start, [&](uint32_t exponent) { return AdvanceOf(terms, exponent); },
          [&](uint32_t sum, int block) {
            return __shfl_sync(kWholeWarp, AddAll(sum, terms), block);
          });
    });
  }
  if (Lane() == 0)
    arguments.batch.sums.pair<float>(blockIdx.y, blockIdx.z)[subject.plane] = __uint_as_float(bits);
}

}  // namespace

void AddErrorsOnCuda(Launcher& launcher, const Arguments& arguments) {
  const Grid grid = {DivideUp(arguments.first_group(3), kThreads / kWarpSize),
                     arguments.batch.frames, arguments.batch.renditions};
  launcher.LaunchCuda(kKernels[0],
                      arguments.planes[0][0].depth == 8 ? PsnrHvs<uint8_t> : PsnrHvs<uint16_t>,
                      grid, kThreads, arguments);
  launcher.LaunchCuda(kKernels[1], PsnrHvsAdvance, grid, kThreads, arguments);
  launcher.LaunchCuda(kKernels[2], PsnrHvsSum, {3, grid.y, grid.z}, kWarpSize, arguments);
}

}  // namespace vmafd::psnr_hvs
