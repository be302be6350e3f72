// PSNR-HVS on the CPU. A task takes a whole plane, since its sum is one chain.

#include "kernels/psnr_hvs/psnr_hvs_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/psnr_hvs/psnr_hvs_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/psnr_hvs/psnr_hvs_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::psnr_hvs::HWY_NAMESPACE {
namespace {

template <typename T>
void ScanPlane(const Arguments& arguments, Task task) {
  const int plane = task.x;
  const int across = arguments.across(plane);
  const planes::View<T> views[2] = {
      arguments.planes[0][plane].view<T>(arguments.batch, task.y, task.z),
      arguments.planes[1][plane].view<T>(arguments.batch, task.y, task.z)};
  float total = 0;
  for (int top = 0; top + kSide <= arguments.planes[0][plane].height; top += kStep) {
    for (int first = 0; first < across; first += kLanes) {
      const int count = Min(kLanes, across - first);
      T samples[2][kTerms][kLanes];
      for (int row = 0; row < 2 * kSide; ++row) {
        for (int lane = 0; lane < kLanes; ++lane) {
          const T* from =
              views[row / kSide].row(top + row % kSide) + (first + Min(lane, count - 1)) * kStep;
          VMAFD_UNROLL
          for (int i = 0; i < kSide; ++i)
            samples[row / kSide][row % kSide * kSide + i][lane] = from[i];
        }
      }
      float terms[kTerms][kLanes];
      EachTerm([&](int picture, int row, int column)
                   HWY_ATTR { return Read(samples[picture][row * kSide + column]); },
               arguments.weights(plane),
               [&](int i, Floats term) HWY_ATTR { Write(term, terms[i]); });
      for (int lane = 0; lane < count; ++lane) {
        for (const float* term : terms) total += term[lane];
      }
    }
  }
  arguments.batch.sums.pair<float>(task.y, task.z)[plane] = total;
}

void ScanAnyPlane(const Arguments& arguments, Task task) {
  (arguments.planes[0][0].depth == 8 ? ScanPlane<uint8_t> : ScanPlane<uint16_t>)(arguments, task);
}

void AddErrors(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<ScanAnyPlane>(
      kKernels[0], {3, arguments.batch.frames, arguments.batch.renditions}, arguments);
}

}  // namespace
}  // namespace vmafd::psnr_hvs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::psnr_hvs {

HWY_EXPORT(AddErrors);

void AddErrorsOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddErrors)(launcher, arguments);
}

}  // namespace vmafd::psnr_hvs
#endif
