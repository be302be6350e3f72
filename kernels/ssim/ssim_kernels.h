// The kernels of ssim, float_ssim and float_ms_ssim. No map is stored: each term is rounded to a
// whole number of a small unit, and those are added as integers.
#pragma once

#include "kernels/planes/planes.h"

namespace vmafd::ssim {

// The sums of one scale. The integer metric has only the first.
enum Sum : uint8_t { kProduct, kLuminance, kContrast, kStructure, kSums };

// The float window lies wholly inside the picture. The integer one is centred on every pixel.
inline constexpr int kFloatWindow = 11;
inline constexpr double kFloatUnit = 0x1p-36;
inline constexpr int kIntegerRadius = 4;
inline constexpr double kIntegerUnit = 0x1p-20;

VMAFD_HOST_DEVICE constexpr int IntegerTap(int offset) {
  constexpr int kFromCentre[] = {68, 55, 28, 9, 2};
  return kFromCentre[Magnitude(offset)];
}

// One launch takes all of MS-SSIM's scales after the first, since none of them fills a GPU.
inline constexpr int kScalesTogether = 4;

struct Arguments {
  Batch batch;
  const char* kernel;
  // 1, or kScalesTogether of floats.
  int scales;
  // Both pictures of each scale, from the largest down.
  planes::Plane pictures[kScalesTogether][2];
  bool integer;
  // The first scale's, in a rendition's sums.
  int first_sum;
};

// Shrinks both pictures.
struct ReduceArguments {
  Batch batch;
  const char* kernel;
  planes::Plane from[2];
  planes::Plane to[2];
  // The side of a box filter, which is also its step. 0 halves with the filter of MS-SSIM.
  int box;
};

void CompareOnCpu(Launcher& launcher, const Arguments& arguments);
void CompareOnCuda(Launcher& launcher, const Arguments& arguments);
void ReduceOnCpu(Launcher& launcher, const ReduceArguments& arguments);
void ReduceOnCuda(Launcher& launcher, const ReduceArguments& arguments);

}  // namespace vmafd::ssim
