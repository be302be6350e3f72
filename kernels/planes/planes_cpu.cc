#include "kernels/planes/planes.h"

namespace vmafd::planes {

void ResizeOnCpu(Launcher& launcher, const char* name, const Resize::Arguments& arguments) {
  team::LaunchCpu<Resize>(launcher, name, arguments.grid(), arguments);
}

}  // namespace vmafd::planes
