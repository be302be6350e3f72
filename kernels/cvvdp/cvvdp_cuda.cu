// ColorVideoVDP on the GPU.

#include "kernels/cvvdp/bands-inl.h"

namespace vmafd::cvvdp {

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::Analyse(launcher, arguments);
}

}  // namespace vmafd::cvvdp
