// What float motion's kernels take. Both frames are blurred, and each row of their differences is
// added from left to right in a float, as libvmaf does.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::float_motion {

inline constexpr std::array<const char*, 3> kKernels = {"float_motion_blur", "float_motion_rows",
                                                        "float_motion_halve"};

// Shorter filters are padded with zeros.
inline constexpr int kRadius = 2;

// The earlier frame, then the later one.
struct BlurArguments {
  Batch batch;
  planes::Plane from[2];
  planes::Plane to[2];
  planes::Taps taps;
};

struct RowArguments {
  Batch batch;
  planes::Plane blurred[2];
  // In the reference's sums.
  int first_total;

  VMAFD_HOST_DEVICE const float* row(int frame, int which, int y) const {
    return blurred[which].view<float>(batch, frame, 0).row(y);
  }
  VMAFD_HOST_DEVICE float& total(int frame, int y) const {
    return batch.sums.reference<float>(frame)[first_total + y];
  }
};

void BlurOnCpu(Launcher& launcher, const BlurArguments& arguments);
void BlurOnCuda(Launcher& launcher, const BlurArguments& arguments);
void AddDifferencesOnCpu(Launcher& launcher, const RowArguments& arguments);
void AddDifferencesOnCuda(Launcher& launcher, const RowArguments& arguments);

}  // namespace vmafd::float_motion
