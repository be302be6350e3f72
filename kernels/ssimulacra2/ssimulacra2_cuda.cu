// SSIMULACRA2 on the GPU. One launch of each kernel covers every scale and channel.
//
// A block walks down a strip of one channel in square tiles, and blurs each along its rows and then
// down its columns in shared memory, so that no blurred plane is ever stored. The columns'
// oscillators stay in registers. Those of the rows come from the strip on the left and go to the
// one on the right, which therefore follows a tile behind.

#include "kernels/ssimulacra2/blur-inl.h"
#include "kernels/ssimulacra2/colour-inl.h"

namespace vmafd::ssimulacra2 {
namespace {

using on_gpu::MapSums;
using on_gpu::Oscillators;

static_assert(kTile == kWarpSize);
// A warp takes one of the quantities that are blurred.
constexpr int kThreads = kBlurs * kWarpSize;

// A tile's inputs start at multiples of kTile, and its results lie kLead further up and left. So
// the pictures are needed from kLead rows above, and from kSpan columns before: whole fours of
// them.
constexpr int kColumnsBefore = 12;
constexpr int kFoursAcross = (kColumnsBefore + kTile) / 4;
constexpr int kRowsHeld = kLead + kTile;

// Rows are an odd number of fours long, so that lanes which each take a row use different banks.
struct alignas(float4) Tile {
  float pictures[2][kRowsHeld][4 * kFoursAcross];
  // The blurred rows, then the means in their place, and then the errors in the place of two.
  float values[kBlurs][kTile][kTile + 4];
};
constexpr Blur kEdges = kX;
constexpr Blur kStructure = kXX;

// What one block does.
struct Strip {
  int frame;
  int job;
  int index;
};

// The GPU starts blocks in any order. Strips are dealt out as they start, from left to right, so a
// block only ever waits for one that is running or done.
__device__ Strip TakeStrip(const Arguments& arguments) {
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(arguments.strips_taken(), 1);
  __syncthreads();
  const int chains = arguments.batch.frames * arguments.job_count;
  return {ticket % arguments.batch.frames, ticket % chains / arguments.batch.frames,
          ticket / chains};
}

// Brings both pictures into tiles, with zeros around them. One loads during the last one's work.
class PictureLoader {
 public:
  __device__ PictureLoader(const Arguments& arguments, Strip strip)
      : shape_(arguments.scales[arguments.jobs[strip.job].scale]),
        first_row_(threadIdx.x % kThreadsEach / kFoursAcross),
        picture_(threadIdx.x / kThreadsEach),
        column_(threadIdx.x % kThreadsEach % kFoursAcross * 4) {
    const Job& job = arguments.jobs[strip.job];
    const int x = strip.index * kTile - kColumnsBefore + column_;
    inside_ = x >= 0 && picture_ < 2 ? Clamp(shape_.width - x, 0, 4) : 0;
    plane_ = arguments.plane(strip.frame, job.scale, picture_, job.channel) + x;
  }

  __device__ __forceinline__ void Load(int top) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      const int y = top - kLead + first_row_ + i * kRowsAtOnce;
      const float* from = plane_ + y * shape_.pitch;
      loaded_[i] = {};
      if (static_cast<unsigned>(y) >= shape_.height) continue;
      if (inside_ == 4) {
        loaded_[i] = __ldg(reinterpret_cast<const float4*>(from));
      } else if (inside_ > 0) {
        loaded_[i] = {from[0], inside_ > 1 ? from[1] : 0, inside_ > 2 ? from[2] : 0, 0};
      }
    }
  }

  __device__ __forceinline__ void Store(Tile& tile) const {
    if (picture_ >= 2) return;
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      *reinterpret_cast<float4*>(&tile.pictures[picture_][first_row_ + i * kRowsAtOnce][column_]) =
          loaded_[i];
    }
  }

 private:
  static constexpr int kRowsAtOnce = 6;
  static constexpr int kThreadsEach = kRowsAtOnce * kFoursAcross;
  static constexpr int kLoads = kRowsHeld / kRowsAtOnce;
  static_assert(2 * kThreadsEach <= kThreads && kRowsHeld % kRowsAtOnce == 0);

  const Scale& shape_;
  int first_row_;
  int picture_;
  int column_;
  // How many of this thread's four columns the picture has.
  int inside_;
  const float* plane_;
  float4 loaded_[kLoads];
};

// Hands a warp's oscillators, one for each row, from each strip to the next. A counter says for how
// many tiles a strip has done so.
class Relay {
 public:
  __device__ Relay(const Arguments& arguments, Strip strip, int blur) {
    const Job& job = arguments.jobs[strip.job];
    const Scale& shape = arguments.scales[job.scale];
    strip_step_ = job.blurs * shape.tiles_down() * kTileStateFloats;
    states_ = arguments.blur_memory(strip.frame, job) + strip.index * strip_step_ +
              blur * shape.tiles_down() * kTileStateFloats + Lane();
    tiles_passed_ = arguments.tiles_passed(strip.frame, strip.job, strip.index) + blur;
    is_first_ = strip.index == 0;
    is_last_ = strip.index + 1 == shape.tiles_across();
  }

  __device__ __forceinline__ Oscillators Take(int tile) const {
    Oscillators oscillators = {};
    if (is_first_) return oscillators;
    for (int passed;; __nanosleep(100)) {
      asm volatile("ld.acquire.gpu.global.s32 %0, [%1];"
                   : "=r"(passed)
                   : "l"(tiles_passed_ - kBlurs)
                   : "memory");
      if (passed > tile) break;
    }
    const float* state = states_ - strip_step_ + tile * kTileStateFloats;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      oscillators.last[i] = __ldcg(state + i * kTile);
      oscillators.before[i] = __ldcg(state + (3 + i) * kTile);
    }
    return oscillators;
  }

  __device__ __forceinline__ void Pass(int tile, const Oscillators& oscillators) const {
    if (is_last_) return;
    float* state = states_ + tile * kTileStateFloats;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      state[i * kTile] = oscillators.last[i];
      state[(3 + i) * kTile] = oscillators.before[i];
    }
    __syncwarp();
    if (Lane() == 0) {
      asm volatile("st.release.gpu.global.s32 [%0], %1;" ::"l"(tiles_passed_), "r"(tile + 1)
                   : "memory");
    }
  }

 private:
  float* states_;
  int strip_step_;
  int* tiles_passed_;
  bool is_first_;
  bool is_last_;
};

// A lane takes a row.
template <bool kOfProducts>
__device__ __forceinline__ void BlurRows(Tile& tile, int blur, Oscillators& oscillators) {
  const auto row = [&](int picture) {
    return reinterpret_cast<const float4*>(tile.pictures[picture][kLead + Lane()]);
  };
  const float4* first = row(blur == kY || blur == kYY);
  const float4* second = row(blur != kXX);
  float in[4 * kFoursAcross];
#pragma unroll
  for (int four = 0; four < kFoursAcross; ++four) {
    float4 a = first[four];
    if constexpr (kOfProducts) {
      const float4 b = second[four];
      a = {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
    }
    const int x = 4 * four;
    in[x] = a.x, in[x + 1] = a.y, in[x + 2] = a.z, in[x + 3] = a.w;
    if (x < kColumnsBefore) continue;
    const auto step = [&](int i) { return oscillators.Step(in[x + i - kSpan] + in[x + i]); };
    *reinterpret_cast<float4*>(&tile.values[blur][Lane()][x - kColumnsBefore]) = {step(0), step(1),
                                                                                  step(2), step(3)};
  }
}

// A lane takes a column.
class ColumnBlur {
 public:
  __device__ __forceinline__ void Run(Tile& tile, int blur) {
    float in[kSpan + kTile];
#pragma unroll
    for (int y = 0; y < kSpan + kTile; ++y)
      in[y] = y < kSpan ? above_[y] : tile.values[blur][y - kSpan][Lane()];
#pragma unroll
    for (int y = 0; y < kTile; ++y)
      tile.values[blur][y][Lane()] = oscillators_.Step(in[y] + in[kSpan + y]);
#pragma unroll
    for (int y = 0; y < kSpan; ++y) above_[y] = in[kTile + y];
  }

 private:
  Oscillators oscillators_ = {};
  float above_[kSpan] = {};
};

// The warps take rows in turn. Those outside the picture get no error.
template <bool kWithStructure>
__device__ __forceinline__ void FindErrors(Tile& tile, int warp, int first_row, int height) {
#pragma unroll
  for (int turn = 0; turn < DivideUp(kTile, kBlurs); ++turn) {
    const int y = turn * kBlurs + warp;
    if (y >= kTile) break;
    const bool inside = static_cast<unsigned>(first_row + y) < height;
    float mean[kBlurs];
#pragma unroll
    for (int blur = 0; blur < (kWithStructure ? kBlurs : kXX); ++blur)
      mean[blur] = tile.values[blur][y][Lane()];
    if constexpr (kWithStructure) {
      const float structure = on_gpu::StructureError(mean);
      tile.values[kStructure][y][Lane()] = inside ? structure : 0;
    }
    const int x = kColumnsBefore - kLead + Lane();
    const float edge = on_gpu::EdgeError(mean, tile.pictures[0][y][x], tile.pictures[1][y][x]);
    tile.values[kEdges][y][Lane()] = inside ? edge : 0;
  }
}

__device__ __noinline__ void KeepErrors(const Arguments& arguments, Strip strip, const Tile& tile,
                                        int map, int x, int first_row) {
  const Job& job = arguments.jobs[strip.job];
  const Scale& shape = arguments.scales[job.scale];
  float* plane = arguments.errors(strip.frame, job) + map * shape.pitch * shape.height;
  for (int y = Max(first_row, 0); y < Min(first_row + kTile, shape.height); ++y)
    plane[y * shape.pitch + x] = tile.values[map == 0 ? kStructure : kEdges][y - first_row][Lane()];
}

__global__ void __launch_bounds__(kThreads, 4)
    Ssimulacra2Blur(const __grid_constant__ Arguments arguments) {
  __shared__ Tile tile;
  const Strip strip = TakeStrip(arguments);
  const Job& job = arguments.jobs[strip.job];
  const Scale& shape = arguments.scales[job.scale];
  if (strip.index >= shape.tiles_across()) return;
  const int warp = __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0);
  const int x = strip.index * kTile - kLead + Lane();
  const bool has_column = static_cast<unsigned>(x) < shape.width;
  const bool with_structure = job.blurs == kBlurs;
  // The last warps, which may have nothing to blur, also add up a map each.
  const int map = warp - (kBlurs - kMaps);
  const bool adds = map >= (with_structure ? 0 : 1);

  PictureLoader loader(arguments, strip);
  const Relay relay(arguments, strip, warp);
  ColumnBlur columns;
  MapSums sums = {};
  loader.Load(0);
  loader.Store(tile);
#pragma unroll 1
  for (int index = 0; index < shape.tiles_down(); ++index) {
    __syncthreads();
    if (warp < job.blurs) {
      Oscillators rows = relay.Take(index);
      warp < kXX ? BlurRows<false>(tile, warp, rows) : BlurRows<true>(tile, warp, rows);
      relay.Pass(index, rows);
      __syncwarp();
      columns.Run(tile, warp);
    }
    loader.Load((index + 1) * kTile);
    __syncthreads();
    const int first_row = index * kTile - kLead;
    with_structure ? FindErrors<true>(tile, warp, first_row, shape.height)
                   : FindErrors<false>(tile, warp, first_row, shape.height);
    __syncthreads();
    if (adds) {
      const float sign = map == 2 ? -1 : 1;
#pragma unroll 8
      for (int y = 0; y < kTile; ++y)
        sums.Add(sign * tile.values[map == 0 ? kStructure : kEdges][y][Lane()]);
      if (arguments.with_map && map < 2 && has_column)
        KeepErrors(arguments, strip, tile, map, x, first_row);
    }
    loader.Store(tile);
  }
  if (map >= 0 && has_column) sums.Finish(arguments, strip.frame, job, map, x);
}

template <typename T>
void LaunchColour(Launcher& launcher, const Arguments& arguments) {
  team::LaunchCuda<on_gpu::Colour<T>, 128>(launcher, kKernels[kColour],
                                           on_gpu::Colour<T>::GridOf(arguments), arguments);
}

}  // namespace

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  const int frames = arguments.batch.frames;
  (arguments.pictures[0].planes[0].depth == 8 ? LaunchColour<uint8_t>
                                              : LaunchColour<uint16_t>)(launcher, arguments);
  launcher.LaunchCuda(kKernels[kColumns], Ssimulacra2Blur,
                      {arguments.scales[0].tiles_across(), arguments.job_count, frames}, kThreads,
                      arguments);
  team::LaunchCuda<Totals, kWarpSize>(launcher, kKernels[kTotals], {arguments.job_count, 1, frames},
                                      arguments);
}

}  // namespace vmafd::ssimulacra2
