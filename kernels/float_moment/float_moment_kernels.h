// The one kernel of float_moment and float_psnr: sums of luma samples and of squares. Each square
// is rounded to a float, as libvmaf's is, and is then still a whole number.
#pragma once

#include "kernels/planes/planes.h"

namespace vmafd::float_moment {

// A rendition's sums. The first four are in the order of float_moment's outputs.
enum Sum : uint8_t {
  kReference,
  kDistorted,
  kReferenceSquares,
  kDistortedSquares,
  kSquaredErrors,
  kSums
};

struct Arguments {
  Batch batch;
  const char* kernel;
  planes::Plane pictures[2];
};

void AddPowersOnCpu(Launcher& launcher, const Arguments& arguments);
void AddPowersOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_moment
