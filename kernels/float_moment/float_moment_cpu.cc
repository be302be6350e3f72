// The sums of powers on the CPU.

#include "kernels/float_moment/float_moment_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_moment/float_moment_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/float_moment/float_moment-inl.h"

#if HWY_ONCE
namespace vmafd::float_moment {

HWY_EXPORT(AddPowers);

void AddPowersOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddPowers)(launcher, arguments);
}

}  // namespace vmafd::float_moment
#endif
