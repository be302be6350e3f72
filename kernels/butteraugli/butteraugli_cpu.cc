// Butteraugli on the CPU.

#include "kernels/butteraugli/butteraugli_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/butteraugli/butteraugli_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/butteraugli/distance-inl.h"

#if HWY_ONCE
namespace vmafd::butteraugli {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, arguments);
}

}  // namespace vmafd::butteraugli
#endif
