// CIEDE2000 on the CPU.

#include "kernels/ciede/ciede_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ciede/ciede_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/ciede/ciede-inl.h"

#if HWY_ONCE
namespace vmafd::ciede {

HWY_EXPORT(AddDifferences);

void AddDifferencesOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddDifferences)(launcher, arguments);
}

}  // namespace vmafd::ciede
#endif
