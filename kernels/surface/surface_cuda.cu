#include "kernels/surface/surface_kernel.h"

namespace vmafd::surface {

void TakeInOnCuda(Launcher& launcher, Grid grid, const Arguments& arguments) {
  constexpr int kThreads = Kernel<uint8_t>::kThreads;
  (arguments.depth == 8
       ? team::LaunchCuda<Kernel<uint8_t>, kThreads>
       : team::LaunchCuda<Kernel<uint16_t>, kThreads>)(launcher, "take_in", grid, arguments);
}

}  // namespace vmafd::surface
