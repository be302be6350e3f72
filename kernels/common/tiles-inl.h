// Kernels on lanes that work on tiles, with one body for both back ends. Such a kernel is a struct
// with the types Arguments and Memory, and
//
//   static VMAFD_LANES_INLINE void Run(const Arguments&, const Tile&, Memory&);
//
// As in team.h, a block of threads runs that on the GPU, and one thread on the CPU. The size of a
// tile depends on the device, so no pixel's value may depend on its tile, and sums must be exact.

#if defined(VMAFD_KERNELS_COMMON_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_TILES_INL_H_
#undef VMAFD_KERNELS_COMMON_TILES_INL_H_
#else
#define VMAFD_KERNELS_COMMON_TILES_INL_H_
#endif

#include "base/format.h"
#include "kernels/common/functions-inl.h"
#include "kernels/common/team.h"

VMAFD_BEFORE_LANES;
namespace vmafd::VMAFD_LANES {

inline constexpr int kTileWidth = kLanes == 1 ? 64 : 256;
inline constexpr int kTileHeight = 32;
static_assert(kTileWidth * kTileHeight / kLanes <= WholeSum::kMostTerms);

// A plane of floats. Its rows have room for a whole last vector, which may hold anything.
struct FloatPlane {
  float* data;
  int width;
  int height;
  int pitch;

  VMAFD_LANES_INLINE float* at(int x, int y) const { return data + (y * pitch + x); }

  // 0 outside the plane. `x` is a multiple of kLanes.
  VMAFD_LANES_INLINE Floats Or0(int x, int y) const {
    if (x < 0 || x >= width || y < 0 || y >= height) return All(0);
    return Select(Positions(x) < static_cast<float>(width), Read(at(x, y)), All(0));
  }

  // `border(i, length)` says which row or column stands for one outside.
  template <typename Border>
  VMAFD_LANES_INLINE Floats Bordered(int x, int y, Border border, int step = 1) const {
    return Samples(at(0, border(y, height)), x, step, width,
                   [&](int i) { return border(i, width); });
  }
};

struct RepeatEdge {
  VMAFD_HOST_DEVICE int operator()(int i, int length) const { return Clamp(i, 0, length - 1); }
};

// Mirrors a line so that its ends come twice.
struct MirrorWithEdge {
  VMAFD_HOST_DEVICE int operator()(int i, int length) const {
    return Clamp(i < 0 ? -1 - i : Min(i, 2 * length - 1 - i), 0, length - 1);
  }
};

struct MirrorAboutEdge {
  VMAFD_HOST_DEVICE int operator()(int i, int length) const { return Reflect(i, length); }
};

struct Tile {
  int left;
  int top;
  // Of the whole plane.
  Size size;
  int frame;
  int layer;

  // Deals out body(x, y) for each vector that starts inside the plane, and waits for all.
  template <typename Body>
  VMAFD_LANES_INLINE void ForEachVector(Body body) const {
    constexpr int kAcross = kTileWidth / kLanes;
    team::For(kAcross * kTileHeight, [&](int i) VMAFD_LANES_LAMBDA {
      const int x = left + i % kAcross * kLanes;
      const int y = top + i / kAcross;
      if (x < size.width && y < size.height) body(x, y);
    });
  }

  // 0 in the lanes beyond the plane.
  VMAFD_LANES_INLINE Floats Inside(int x, Floats values) const {
    return Select(Positions(x) < static_cast<float>(size.width), values, All(0));
  }
};

// A value for each pixel of a tile, and for so many columns and rows around it.
template <int kColumns, int kRows = 0>
struct Patch {
  static constexpr int kMargin = DivideUp(kColumns, kLanes) * kLanes;
  static constexpr int kPitch = kTileWidth + 2 * kMargin;
  static constexpr int kHeight = kTileHeight + 2 * kRows;

  alignas(64) float values[kHeight * kPitch];

  VMAFD_LANES_INLINE float* at(const Tile& tile, int x, int y) {
    return values + (y - tile.top + kRows) * kPitch + (x - tile.left + kMargin);
  }

  // Deals out body(x, y) for each vector that a pixel of the plane may read, in every kStep-th row.
  template <int kStep = 1, typename Body>
  static VMAFD_LANES_INLINE void ForEachVector(const Tile& tile, Body body) {
    constexpr int kAcross = kPitch / kLanes;
    const int end = DivideUp(tile.size.width, kLanes) * kLanes + kMargin;
    team::For(kAcross * (kHeight / kStep), [&](int i) VMAFD_LANES_LAMBDA {
      const int x = tile.left - kMargin + i % kAcross * kLanes;
      const int y = tile.top - kRows + i / kAcross * kStep;
      if (x < end && y < tile.size.height + kRows) body(x, y);
    });
  }
};

// A symmetric filter, down the columns of a tile and then along its rows. `taps` start at the
// centre.
template <int kRadius>
class TileBlur {
 public:
  // `load(x, y)` also meets places outside the plane.
  template <typename Load>
  VMAFD_LANES_INLINE void Down(const Tile& tile, const float* taps, Load load) {
    // A row that is loaded serves this many outputs.
    constexpr int kAtOnce = 8;
    Patch<kRadius>::template ForEachVector<kAtOnce>(tile, [&](int x, int top) VMAFD_LANES_LAMBDA {
      Floats column[kAtOnce + 2 * kRadius];
      VMAFD_UNROLL_ON_GPU
      for (int i = 0; i < kAtOnce + 2 * kRadius; ++i) column[i] = load(x, top - kRadius + i);
      VMAFD_UNROLL_ON_GPU
      for (int i = 0; i < kAtOnce; ++i) {
        Write(Apply(taps, [&](int k) VMAFD_LANES_LAMBDA { return column[kRadius + i + k]; }),
              patch_.at(tile, x, top + i));
      }
    });
  }

  VMAFD_LANES_INLINE Floats Along(const Tile& tile, const float* taps, int x, int y) {
    const float* centre = patch_.at(tile, x, y);
    return Apply(taps, [centre](int k) VMAFD_LANES_LAMBDA { return Read(centre + k); });
  }

 private:
  template <typename Sample>
  static VMAFD_LANES_INLINE Floats Apply(const float* taps, Sample sample) {
    Floats sum = taps[0] * sample(0);
    VMAFD_UNROLL_WHOLE
    for (int k = 1; k <= kRadius; ++k) sum = sum + taps[k] * (sample(-k) + sample(k));
    return sum;
  }

  Patch<kRadius> patch_;
};

struct Tiles {
  Size size;
  int frames;
  // Of each frame: its pictures, for instance.
  int layers = 1;
};

template <typename Kernel>
struct Tiled {
  struct Arguments {
    Tiles tiles;
    typename Kernel::Arguments own;
  };
  using Memory = typename Kernel::Memory;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, Task task, Memory& memory) {
    const Tiles& tiles = arguments.tiles;
    Kernel::Run(arguments.own,
                {task.x * kTileWidth, task.y * kTileHeight, tiles.size, task.z / tiles.layers,
                 task.z % tiles.layers},
                memory);
  }
};

#ifndef __CUDACC__
template <typename Kernel>
HWY_FLATTEN void RunTile(const typename Tiled<Kernel>::Arguments& arguments, Task task) {
  typename Kernel::Memory memory;
  Tiled<Kernel>::Run(arguments, task, memory);
}
#endif

template <typename Kernel>
void LaunchTiles(Launcher& launcher, const char* name, const Tiles& tiles,
                 const typename Kernel::Arguments& arguments) {
  const Grid grid = {DivideUp(tiles.size.width, kTileWidth),
                     DivideUp(tiles.size.height, kTileHeight), tiles.frames * tiles.layers};
  const typename Tiled<Kernel>::Arguments all = {tiles, arguments};
#ifdef __CUDACC__
  team::LaunchCuda<Tiled<Kernel>, 256>(launcher, name, grid, all);
#else
  launcher.LaunchCpu<RunTile<Kernel> >(name, grid, all);
#endif
}

}  // namespace vmafd::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
