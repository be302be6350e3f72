// Float ANSNR's one kernel. A rendition's sums are each row's signal, then each row's noise, added
// from left to right in a float.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::float_ansnr {

inline constexpr std::array<const char*, 1> kKernels = {"float_ansnr"};

struct Arguments {
  Batch batch;
  planes::Plane pictures[2];

  VMAFD_HOST_DEVICE float& total(int frame, int rendition, int sum, int row) const {
    return batch.sums.pair<float>(frame, rendition)[sum * pictures[0].height + row];
  }
};

// The first sample is not repeated, but the last one is.
VMAFD_HOST_DEVICE int Mirror(int i, int n) { return Max(Min(Magnitude(i), 2 * n - 1 - i), 0); }

void AddEnergiesOnCpu(Launcher& launcher, const Arguments& arguments);
void AddEnergiesOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_ansnr
