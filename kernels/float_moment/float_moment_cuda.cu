// The sums of powers on the GPU.

#include "kernels/float_moment/float_moment-inl.h"

namespace vmafd::float_moment {

void AddPowersOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::AddPowers(launcher, arguments);
}

}  // namespace vmafd::float_moment
