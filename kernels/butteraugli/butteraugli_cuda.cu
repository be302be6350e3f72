// Butteraugli on the GPU.

#include "kernels/butteraugli/distance-inl.h"

namespace vmafd::butteraugli {

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::Analyse(launcher, arguments);
}

}  // namespace vmafd::butteraugli
