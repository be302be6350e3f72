// The kernel of float_moment and float_psnr beyond 12 bits, where libvmaf's squares lose bits as
// floats. They are then still whole numbers. The sums lie where PSNR's pass has them.
#pragma once

#include "kernels/planes/planes.h"
#include "kernels/psnr/psnr_kernels.h"

namespace vmafd::float_moment {

struct Arguments {
  Batch batch;
  const char* kernel;
  planes::Plane pictures[2];
};

void AddPowersOnCpu(Launcher& launcher, const Arguments& arguments);
void AddPowersOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_moment
