// PU-PSNR on the CPU.

#include "kernels/pu_psnr/pu_psnr_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pu_psnr/pu_psnr_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/pu_psnr/pu_psnr-inl.h"

#if HWY_ONCE
namespace vmafd::pu_psnr {

HWY_EXPORT(AddErrors);

void AddErrorsOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddErrors)(launcher, arguments);
}

}  // namespace vmafd::pu_psnr
#endif
