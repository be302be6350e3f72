// ColorVideoVDP on the CPU.

#include "kernels/cvvdp/cvvdp_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cvvdp/cvvdp_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/cvvdp/bands-inl.h"

#if HWY_ONCE
namespace vmafd::cvvdp {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, arguments);
}

}  // namespace vmafd::cvvdp
#endif
