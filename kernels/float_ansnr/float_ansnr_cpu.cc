// Float ANSNR on the CPU. A task takes a band of rows.

#include "kernels/float_ansnr/float_ansnr_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_ansnr/float_ansnr_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/float_ansnr/float_ansnr_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::float_ansnr::HWY_NAMESPACE {
namespace {

constexpr int kBandHeight = 32;

template <typename T>
void ScanBand(const Arguments& arguments, Task task) {
  const planes::Plane plane = arguments.pictures[0];
  const auto reference = plane.view<T>(arguments.batch, task.y, task.z);
  const auto distorted = arguments.pictures[1].view<T>(arguments.batch, task.y, task.z);
  for (int y = task.x * kBandHeight; y < Min((task.x + 1) * kBandHeight, plane.height); ++y) {
    float totals[2] = {};
    for (int x = 0; x < plane.width; x += kLanes) {
      const Energies energies = EnergiesAt(reference, distorted, plane, x, y);
      float terms[2][kLanes];
      Write(energies.signal, terms[0]);
      Write(energies.noise, terms[1]);
      for (int i = 0; i < Min(kLanes, plane.width - x); ++i) {
        totals[0] += terms[0][i];
        totals[1] += terms[1][i];
      }
    }
    for (int sum = 0; sum < 2; ++sum) arguments.total(task.y, task.z, sum, y) = totals[sum];
  }
}

void ScanAnyBand(const Arguments& arguments, Task task) {
  (arguments.pictures[0].depth == 8 ? ScanBand<uint8_t> : ScanBand<uint16_t>)(arguments, task);
}

void AddEnergies(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<ScanAnyBand>(kKernels[0],
                                  {DivideUp(arguments.pictures[0].height, kBandHeight),
                                   arguments.batch.frames, arguments.batch.renditions},
                                  arguments);
}

}  // namespace
}  // namespace vmafd::float_ansnr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::float_ansnr {

HWY_EXPORT(AddEnergies);

void AddEnergiesOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddEnergies)(launcher, arguments);
}

}  // namespace vmafd::float_ansnr
#endif
