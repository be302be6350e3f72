// PU-PSNR on the GPU.

#include "kernels/pu_psnr/pu_psnr-inl.h"

namespace vmafd::pu_psnr {

void AddErrorsOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::AddErrors(launcher, arguments);
}

}  // namespace vmafd::pu_psnr
