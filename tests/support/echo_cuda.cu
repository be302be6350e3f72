#include "tests/support/echo_kernel.h"

namespace vmafd::test::echo {

void EchoOnCuda(Launcher& launcher, Grid grid, const Kernel::Arguments& arguments) {
  team::LaunchCuda<Kernel, 64>(launcher, "echo", grid, arguments);
}

}  // namespace vmafd::test::echo
