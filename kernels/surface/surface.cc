#include "kernels/surface/surface_kernel.h"

namespace vmafd::surface {
namespace {

void TakeInOnCpu(Launcher& launcher, Grid grid, const Arguments& arguments) {
  (arguments.depth == 8 ? team::LaunchCpu<Kernel<uint8_t>>
                        : team::LaunchCpu<Kernel<uint16_t>>)(launcher, "take_in", grid, arguments);
}

}  // namespace

void TakeIn(Launcher& launcher, const Arguments& arguments) {
  const Grid grid = {arguments.bands + (arguments.thumbnail != nullptr ? kThumbnailRows : 0)};
  VMAFD_LAUNCH(TakeIn, launcher, grid, arguments);
}

}  // namespace vmafd::surface
