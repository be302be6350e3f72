// The SSIM family on the GPU.

#include "kernels/ssim/compare-inl.h"
#include "kernels/ssim/reduce-inl.h"

namespace vmafd::ssim {

void CompareOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::Compare(launcher, arguments);
}

void ReduceOnCuda(Launcher& launcher, const ReduceArguments& arguments) {
  on_gpu::Reduce(launcher, arguments);
}

}  // namespace vmafd::ssim
