// CIEDE2000 on the GPU.

#include "kernels/ciede/ciede-inl.h"

namespace vmafd::ciede {

void AddDifferencesOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::AddDifferences(launcher, arguments);
}

}  // namespace vmafd::ciede
