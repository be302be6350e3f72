// The SSIM family on the CPU.

#include "kernels/ssim/ssim_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ssim/ssim_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/ssim/compare-inl.h"
#include "kernels/ssim/reduce-inl.h"

#if HWY_ONCE
namespace vmafd::ssim {

HWY_EXPORT(Compare);

void CompareOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Compare)(launcher, arguments);
}

HWY_EXPORT(Reduce);

void ReduceOnCpu(Launcher& launcher, const ReduceArguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Reduce)(launcher, arguments);
}

}  // namespace vmafd::ssim
#endif
