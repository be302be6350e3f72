// CAMBI on the GPU.

#include "kernels/cambi/cambi_kernels.h"
#include "kernels/common/warp.cuh"

namespace vmafd::cambi {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;

__device__ __forceinline__ Task ThisTask() {
  return {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z)};
}

// A warp walks down a strip with a column in each lane. The mask reaches 3 lanes each way, and the
// dither and the test for equal neighbours each take one more on the right.
constexpr int kStripWidth = kWarpSize - (kMaskSide - 1) - 2;
constexpr int kStripHeight = 32;

template <typename T>
__global__ void __launch_bounds__(kThreads)
    CambiPrepare(const __grid_constant__ Arguments arguments) {
  constexpr int kReach = kMaskSide / 2;
  const auto [width, height] = arguments.size;
  const int across = DivideUp(width, kStripWidth);
  const int top = WarpInGrid() / across * kStripHeight;
  if (top >= height) return;
  const int x = WarpInGrid() % across * kStripWidth - kReach + Lane();
  const int column = arguments.input_column(Clamp(x, 0, width - 1));
  // Beyond the edges the last column and row repeat, and so count as equal.
  constexpr int kRows = kStripHeight + 2 * kReach + 2;
  int levels[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i)
    levels[i] = arguments.input_row<T>(ThisTask(), Clamp(top - kReach + i, 0, height - 1))[column];
#pragma unroll
  for (int i = 0; i < kRows; ++i)
    levels[i] = ToLevel(levels[i], sizeof(T) == 1 ? 8 : arguments.depth);
  if (arguments.dithered) {
#pragma unroll
    for (int i = 0; i + 1 < kRows; ++i) {
      const int pair = levels[i] + levels[i + 1];
      levels[i] = (pair + __shfl_down_sync(kWholeWarp, pair, 1)) >> 2;
    }
  }
  const Scale& scale = arguments.scales[0];
  const int shift = arguments.halved;
  const bool writes =
      Lane() >= kReach && Lane() < kReach + kStripWidth && x < width && (x & shift) == 0;
  uint16_t* out = arguments.scratch<uint16_t>(ThisTask(), scale.input_offset) + (x >> shift);
  const uint32_t window = ((1u << kMaskSide) - 1) << Max(Lane() - kReach, 0);
  int counts[kRows];
  int equal = 0;
#pragma unroll
  for (int i = 0; i < kStripHeight + 2 * kReach; ++i) {
    const int y = top - kReach + i;
    const int right = __shfl_down_sync(kWholeWarp, levels[i], 1);
    const bool inside = x >= 0 && x < width && y >= 0 && y < height;
    counts[i] = __popc(window & __ballot_sync(kWholeWarp, inside && levels[i] == right &&
                                                              levels[i] == levels[i + 1]));
    equal += counts[i];
    if (i < 2 * kReach) continue;
    if (writes && y - kReach < height && (i & shift) == 0)
      out[((y - kReach) >> shift) * scale.pitch] =
          levels[i - kReach] | (equal > arguments.mask_threshold ? kFlat : 0);
    equal -= counts[i - 2 * kReach];
  }
}

__device__ __forceinline__ int Mode(int a, int b, int c) {
  return a == b || a == c ? a : (b == c ? b : Min(Min(a, b), c));
}

struct FilterLaunch {
  Arguments arguments;
  int scale;
};

// A thread takes this many rows of one column.
constexpr int kFilterRows = 8;

__global__ void __launch_bounds__(kThreads)
    CambiFilter(const __grid_constant__ FilterLaunch launch) {
  const Arguments& arguments = launch.arguments;
  const Scale& scale = arguments.scales[launch.scale];
  const int index = blockIdx.x * kThreads + threadIdx.x;
  const int x = index % scale.pitch;
  const int top = index / scale.pitch * kFilterRows;
  if (x >= scale.width || top >= scale.height) return;
  const uint16_t* in = arguments.scratch<uint16_t>(ThisTask(), scale.input_offset);
  int samples[kFilterRows + 2];
  int across[kFilterRows + 2];
#pragma unroll
  for (int i = 0; i < kFilterRows + 2; ++i) {
    const uint16_t* row = in + Clamp(top - 1 + i, 0, scale.height - 1) * scale.pitch;
    samples[i] = __ldg(row + x);
    // A repeated edge wins the vote, so the first and last columns stay.
    across[i] = Mode(__ldg(row + Max(x - 1, 0)) & ~kFlat, samples[i] & ~kFlat,
                     __ldg(row + Min(x + 1, scale.width - 1)) & ~kFlat);
  }
#pragma unroll
  for (int i = 0; i < kFilterRows; ++i) {
    const int y = top + i;
    if (y >= scale.height) return;
    const int sample =
        y == 0 || y == scale.height - 1
            ? samples[i + 1]
            : Mode(across[i], across[i + 1], across[i + 2]) | (samples[i + 1] & kFlat);
    arguments.scratch<uint16_t>(ThisTask(), scale.filtered_offset)[y * scale.pitch + x] = sample;
    if (launch.scale + 1 == kScales || i % 2 != 0 || x % 2 != 0) continue;
    const Scale& next = arguments.scales[launch.scale + 1];
    arguments.scratch<uint16_t>(ThisTask(), next.input_offset)[y / 2 * next.pitch + x / 2] = sample;
  }
}

// Each pixel of a tile has a slot for the count of each level near its own, so more steps leave
// room for fewer rows.
constexpr int kSlotRows = 288;
__host__ __device__ Size ContrastTile(int steps) { return {kWarpSize, Min(32, 128 / steps)}; }

struct ContrastMemory {
  uint16_t levels[kWarpSize + 2 * kMaxRadius][3 * kWarpSize];
  uint16_t slots[kSlotRows][kWarpSize];
  // Sets of levels: those in the tile and its halo, and those of its pixels that have a contrast.
  uint32_t present[kTopLevel / 32 + 1];
  uint32_t central[kTopLevel / 32 + 1];
  uint16_t needed[kTopLevel + 1];
  uint32_t needed_count;
  uint32_t listed;
  uint32_t list_start;
};

// The whole warp calls this, with neighbouring pixels.
__device__ __forceinline__ void Note(uint32_t* set, int level) {
  const int before = __shfl_up_sync(kWholeWarp, level, 1);
  if (level != kNoLevel && (Lane() == 0 || level != before))
    atomicOr(&set[level / 32], 1u << level % 32);
}

// A warp counts one level in every window of the tile. Ballots give a row as a string of bits, and
// a window's count is the difference of two running sums down its column.
template <int kWords>
__device__ __forceinline__ void CountLevel(ContrastMemory& memory, int level, int rows, int radius,
                                           int steps) {
  const int side = 2 * radius + 1;
  const uint32_t masks[] = {side >= 32 ? ~0u : (1u << side) - 1,
                            side >= 64 ? ~0u : (1u << Max(side - 32, 0)) - 1, side > 64};
  const auto slot = [&](int row) -> uint16_t* {
    const int distance = level - memory.levels[row + radius][Lane() + radius];
    return Magnitude(distance) <= steps ? &memory.slots[(distance + steps) * rows + row][Lane()]
                                        : nullptr;
  };
  int running = 0;
#pragma unroll 2
  for (int row = 0; row < rows + 2 * radius; ++row) {
    uint32_t words[4] = {};
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      words[i] = __ballot_sync(kWholeWarp, memory.levels[row][i * kWarpSize + Lane()] == level);
    if (row < rows && running != 0) {
      if (uint16_t* opened = slot(row)) *opened = running;
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      running += __popc(__funnelshift_r(words[i], words[i + 1], Lane()) & masks[i]);
    if (row >= 2 * radius && running != 0) {
      if (uint16_t* closed = slot(row - 2 * radius)) *closed = running - *closed;
    }
  }
}

// Flat areas hold few levels, so a block goes through its tile level by level.
template <bool kWithMaps>
__global__ void __launch_bounds__(kThreads)
    CambiContrast(const __grid_constant__ Arguments arguments) {
  __shared__ ContrastMemory memory;
  const int steps = arguments.steps;
  const int radius = arguments.radius;
  const int rows = ContrastTile(steps).height;
  const Tile tile = arguments.TileAt(blockIdx.x, ContrastTile(steps));
  const Scale& scale = arguments.scales[tile.scale];
  const uint16_t* samples = arguments.scratch<uint16_t>(ThisTask(), scale.filtered_offset);
  const int warp = threadIdx.x / kWarpSize;
  // Of a flat pixel within `reach` levels of those that have a contrast.
  const auto level_at = [&](int x, int y, int reach) {
    if (x < 0 || x >= scale.width || y < 0 || y >= scale.height) return int{kNoLevel};
    const int level = __ldg(samples + y * scale.pitch + x) - kFlat;
    return level >= Max(arguments.lowest_level - reach, 0) &&
                   level <= arguments.highest_level + reach
               ? level
               : kNoLevel;
  };
  int own[32 / kWarps];
  bool any = false;
#pragma unroll
  for (int i = 0; i < 32 / kWarps; ++i) {
    own[i] = warp + i * kWarps < rows
                 ? level_at(tile.left + Lane(), tile.top + warp + i * kWarps, 0)
                 : kNoLevel;
    any |= own[i] != kNoLevel;
  }
  if (threadIdx.x <= kTopLevel / 32) memory.present[threadIdx.x] = memory.central[threadIdx.x] = 0;
  if (threadIdx.x == 0) memory.needed_count = memory.listed = 0;
  if (!__syncthreads_or(any)) return;

  const int words = radius <= kWarpSize / 2 ? 2 : 3;
  for (const int level : own) Note(memory.central, level);
  for (int word = 0; word < words; ++word) {
    const int column = word * kWarpSize + Lane();
#pragma unroll 4
    for (int row = warp; row < rows + 2 * radius; row += kWarps) {
      const int level = column < kWarpSize + 2 * radius
                            ? level_at(tile.left - radius + column, tile.top - radius + row, steps)
                            : kNoLevel;
      memory.levels[row][column] = level;
      Note(memory.present, level);
    }
  }
  for (int row = warp; row < (2 * steps + 1) * rows; row += kWarps) memory.slots[row][Lane()] = 0;
  __syncthreads();

  team::For(kTopLevel + 1, [&](int level) {
    if ((memory.present[level / 32] >> level % 32 & 1) == 0) return;
    bool near = false;
    for (int other = Max(level - steps, 0); other <= Min(level + steps, kTopLevel); ++other)
      near |= memory.central[other / 32] >> other % 32 & 1;
    if (near) memory.needed[atomicAdd(&memory.needed_count, 1)] = level;
  });
  // A contrast takes two levels.
  if (memory.needed_count < 2) return;
  for (int i = warp; i < memory.needed_count; i += kWarps) {
    words == 2 ? CountLevel<2>(memory, memory.needed[i], rows, radius, steps)
               : CountLevel<3>(memory, memory.needed[i], rows, radius, steps);
  }
  __syncthreads();

  float contrasts[32 / kWarps];
  uint32_t places[32 / kWarps];
  int64_t total = 0;
#pragma unroll
  for (int i = 0; i < 32 / kWarps; ++i) {
    contrasts[i] = own[i] == kNoLevel ? 0 : Contrast(arguments, own[i], [&](int d) {
      return memory.slots[(d + steps) * rows + warp + i * kWarps][Lane()];
    });
    total += ToFixed(contrasts[i]);
    if (kWithMaps && contrasts[i] > 0)
      arguments.map(ThisTask(), scale, tile.left + Lane(), tile.top + warp + i * kWarps) =
          contrasts[i];
    const uint32_t listing = __ballot_sync(kWholeWarp, contrasts[i] > 0);
    const uint32_t first =
        Lane() == 0 && listing != 0 ? atomicAdd(&memory.listed, __popc(listing)) : 0;
    places[i] = __shfl_sync(kWholeWarp, first, 0) + __popc(listing & ((1u << Lane()) - 1));
  }
  Sums& sums = arguments.sums(ThisTask(), tile.scale);
  AddWarpToSum(&sums.total, total);
  __syncthreads();
  team::Once(
      [&] { memory.list_start = memory.listed > 0 ? atomicAdd(&sums.count, memory.listed) : 0; });
#pragma unroll
  for (int i = 0; i < 32 / kWarps; ++i) {
    if (contrasts[i] > 0)
      arguments.scratch<float>(ThisTask(), scale.list_offset)[memory.list_start + places[i]] =
          contrasts[i];
  }
}

}  // namespace

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  const int strips =
      DivideUp(arguments.size.width, kStripWidth) * DivideUp(arguments.size.height, kStripHeight);
  launcher.LaunchCuda(kKernels[0],
                      arguments.depth == 8 ? CambiPrepare<uint8_t> : CambiPrepare<uint16_t>,
                      arguments.grid(DivideUp(strips, kWarps)), kThreads, arguments);
  for (int index = 0; index < kScales; ++index) {
    const Scale& scale = arguments.scales[index];
    launcher.LaunchCuda(
        kKernels[1], CambiFilter,
        arguments.grid(DivideUp(scale.pitch * DivideUp(scale.height, kFilterRows), kThreads)),
        kThreads, FilterLaunch{arguments, index});
  }
  launcher.LaunchCuda(kKernels[2], arguments.with_maps ? CambiContrast<true> : CambiContrast<false>,
                      arguments.grid(arguments.tiles(ContrastTile(arguments.steps))), kThreads,
                      arguments);
  team::LaunchCuda<Select, 1024>(launcher, kKernels[3], arguments.grid(kScales), arguments);
}

}  // namespace vmafd::cambi
