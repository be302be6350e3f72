// CIEDE2000's one kernel. A rendition's sum is of every pixel's difference, in whole units.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::ciede {

inline constexpr std::array<const char*, 1> kKernels = {"ciede"};
inline constexpr double kUnit = 0x1p-28;

struct Arguments {
  Batch batch;
  planes::Colours pictures[2];
};

void AddDifferencesOnCpu(Launcher& launcher, const Arguments& arguments);
void AddDifferencesOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::ciede
