// PU-PSNR's one kernel. A rendition's sum is of every pixel's squared error, in whole units.
#pragma once

#include <array>

#include "kernels/common/launcher.h"
#include "kernels/light/light.h"

namespace vmafd::pu_psnr {

inline constexpr std::array<const char*, 1> kKernels = {"pu_psnr"};
inline constexpr float kUnit = 0x1p-18f;

struct Arguments {
  Batch batch;
  light::Model model;
  // The shares of red, green and blue in luminance.
  float luminance[3];
};

void AddErrorsOnCpu(Launcher& launcher, const Arguments& arguments);
void AddErrorsOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::pu_psnr
