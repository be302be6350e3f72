// Kernels on lanes whose one body serves both back ends. Such a kernel is a struct with the type
// Arguments, and
//
//   static VMAFD_LANES_INLINE void Run(const Arguments&, const Strip&);
//
// How a picture is cut into strips depends on the device, so their sums must be exact.

#if defined(VMAFD_KERNELS_COMMON_STRIPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_STRIPS_INL_H_
#undef VMAFD_KERNELS_COMMON_STRIPS_INL_H_
#else
#define VMAFD_KERNELS_COMMON_STRIPS_INL_H_
#endif

#include "kernels/common/lanes-inl.h"
#include "kernels/common/launcher.h"

VMAFD_BEFORE_LANES;
namespace vmafd::VMAFD_LANES {

// kLanes columns from `x` on, some or all of which may lie beyond the picture's width.
struct Strip {
  int x;
  int top;
  int bottom;
  int frame;
  int layer;
};

struct Strips {
  int width;
  int height;
  // Of each frame: its renditions, for instance.
  int layers;
  // The bounds on a strip's rows.
  int shortest;
  int longest;
  // If most strips of some layers are empty: how many layers share the work of a full one.
  int layers_in_one = 1;
};

template <typename Kernel>
struct StripLaunch {
  Strips strips;
  int rows;
  typename Kernel::Arguments arguments;
};

#ifdef __CUDACC__

inline constexpr int kStripThreads = 2 * kWarpSize;

// A kernel's kWarpsAtOnce keeps its registers so few that a multiprocessor holds that many warps.
template <typename Kernel>
constexpr int BlocksAtOnce() {
  if constexpr (requires { Kernel::kWarpsAtOnce; })
    return Kernel::kWarpsAtOnce * kWarpSize / kStripThreads;
  else
    return 0;
}

template <typename Kernel>
__global__ void __launch_bounds__(kStripThreads, BlocksAtOnce<Kernel>())
    RunStrips(const __grid_constant__ StripLaunch<Kernel> launch) {
  if (WarpInGrid() * kWarpSize >= launch.strips.width) return;
  const int top = blockIdx.y * launch.rows;
  const int z = blockIdx.z;
  Kernel::Run(launch.arguments, {static_cast<int>(blockIdx.x * kStripThreads + threadIdx.x), top,
                                 Min(top + launch.rows, launch.strips.height),
                                 z / launch.strips.layers, z % launch.strips.layers});
}

template <typename Kernel>
void LaunchStrips(Launcher& launcher, const char* name, const Strips& strips,
                  const typename Kernel::Arguments& arguments) {
  const int depth = launcher.batch().frames * strips.layers;
  const int rows = launcher.PieceLength(
      strips.height, DivideUp(strips.width, kWarpSize) * depth / strips.layers_in_one,
      strips.shortest, strips.longest);
  launcher.LaunchCuda(name, RunStrips<Kernel>,
                      {DivideUp(strips.width, kStripThreads), DivideUp(strips.height, rows), depth},
                      kStripThreads, StripLaunch<Kernel>{strips, rows, arguments});
}

#else

template <typename Kernel>
HWY_FLATTEN void RunStrips(const StripLaunch<Kernel>& launch, Task task) {
  const int top = task.x * launch.rows;
  for (int x = 0; x < launch.strips.width; x += kLanes) {
    Kernel::Run(launch.arguments,
                {x, top, Min(top + launch.rows, launch.strips.height), task.y, task.z});
  }
}

template <typename Kernel>
void LaunchStrips(Launcher& launcher, const char* name, const Strips& strips,
                  const typename Kernel::Arguments& arguments) {
  const int rows = DivideUp(strips.height, DivideUp(strips.height, strips.longest));
  launcher.LaunchCpu<RunStrips<Kernel> >(
      name, {DivideUp(strips.height, rows), launcher.batch().frames, strips.layers},
      StripLaunch<Kernel>{strips, rows, arguments});
}

#endif

// Whether all of a strip lies beyond that width. The answer is the same in every lane.
VMAFD_LANES_INLINE bool LiesBeyond(const Strip& strip, int width) {
#ifdef __CUDACC__
  return strip.x - Lane() >= width;
#else
  return strip.x >= width;
#endif
}

// 1 in the lanes of a strip that lie inside that width, and 0 in the others.
VMAFD_LANES_INLINE Wides Inside(const Strip& strip, int width) {
  return Widen(Select(Positions(strip.x) < static_cast<float>(width), All(1), All(0)));
}

// The nearest whole number of `unit`, which is a power of two.
VMAFD_LANES_INLINE Wides InUnits(Wides value, double unit) {
  return value * (1 / unit) + 0x1.8p52 - 0x1.8p52;
}

}  // namespace vmafd::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
