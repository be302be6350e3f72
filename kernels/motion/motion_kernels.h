// Motion's one kernel: the sum of the magnitudes of the blurred difference of two reference frames.
//
// The difference is earlier minus later. The vertical pass rounds by the bit depth, and the
// horizontal one by 16 bits.
#pragma once

#include <cstdint>

#include "kernels/common/launcher.h"

namespace vmafd::motion {

// The weight at offset k from the centre. The weights sum to 65536.
constexpr int Tap(int k) {
  constexpr int kFromCentre[] = {26386, 16004, 3571};
  return Magnitude(k) <= 2 ? kFromCentre[Magnitude(k)] : 0;
}

// The frames are 1 or 2 apart. The reference's sums have one place for each.
inline constexpr int kMaxDistance = 2;

struct Arguments {
  Batch batch;
  int width;
  int height;
  int depth;
  int distance;

  VMAFD_HOST_DEVICE int64_t& sum(int frame) const {
    return batch.sums.reference<int64_t>(frame)[distance - 1];
  }
};

void DifferenceOnCpu(Launcher& launcher, const char* name, const Arguments& arguments);
void DifferenceOnCuda(Launcher& launcher, const char* name, const Arguments& arguments);

}  // namespace vmafd::motion
