#include "kernels/planes/planes.h"

namespace vmafd::planes {

void ResizeOnCuda(Launcher& launcher, const char* name, const Resize::Arguments& arguments) {
  team::LaunchCuda<Resize, 256>(launcher, name, arguments.grid(), arguments);
}

}  // namespace vmafd::planes
