// What ColorVideoVDP's kernels take and give. All but the first run for each band.
//
//   channels  the light of a frame and of its history, filtered in time into four channels
//   reduce    the next level of the pyramid
//   contrast  both pictures' contrasts, times the eye's sensitivity: their difference and their
//   least masking   the differences, damped by the blurred least contrasts, and the sums of their
//   squares
//
// The last level, the base band, lies among the sums, and the host scores it. Renditions take turns
// in the reference's scratch, so a ladder needs no more of it than a pair.
#pragma once

#include <array>

#include "base/aggregates.h"
#include "kernels/common/launcher.h"
#include "kernels/light/light.h"

namespace vmafd::cvvdp {

enum KernelIndex : uint8_t { kTemporal, kReduce, kContrast, kMasking };
inline constexpr std::array<const char*, 4> kKernels = {"cvvdp_channels", "cvvdp_reduce",
                                                        "cvvdp_contrast", "cvvdp_masking"};

// Sustained brightness, red against green, violet against yellow, and transient brightness.
inline constexpr int kChannels = 4;
inline constexpr int kTransient = 3;
inline constexpr double kTransientWeight = 0.8081134557723999;
inline constexpr int kMostBands = 11;

// The sensitivities are tabled at this many luminances and frequencies. A row of them among the
// constants has its last value twice.
inline constexpr int kTableSide = 32;
inline constexpr int kRowLength = kTableSide + 1;

inline constexpr int kBlurRadius = 6;
inline constexpr float kUnit = 0x1p-20f;

// A rendition's sums start with these, of each band's squared differences in that unit.
using BandSums = int64_t[kMostBands][kChannels];

// The groups of kChannels planes of a level. `contrast` puts the differences in place of the
// distorted picture's planes.
enum Group : uint8_t { kReference, kDistorted, kLeast, kGroups };

struct Level {
  Size size;
  int pitch;
  // In floats: in the scratch, or for the base band among either side's sums.
  uint32_t offset;
  // With a map, in floats among the sums: the fourth powers of the differences. One plane has the
  // sum of the first three channels', and the next the transient one's.
  uint32_t map_offset;

  VMAFD_HOST_DEVICE size_t area() const { return static_cast<size_t>(pitch) * size.height; }
};

struct Masking {
  float blur[kBlurRadius + 1];
  float gain;
  // A soft power is Raised(value + kSoftness, exponent) - at_zero.
  struct Power {
    float exponent;
    float at_zero;
  } of_mask[kChannels], of_difference;
  // How much each channel masks each other.
  float weights[kChannels][kChannels];
  float ceiling;
};

struct Arguments {
  Batch batch;
  int rendition;
  light::Model model;
  float to_opponent[3][3];
  // Among the constants: kChannels weights for each frame from the newest back, and a row of
  // sensitivities for each band and channel.
  int history;
  size_t taps_offset;
  size_t sensitivities_offset;
  Masking masking;
  bool with_map;
  // Without the base band, which is the level after them.
  int bands;
  Level levels[kMostBands + 1];
  // The band of this launch.
  int band;
};

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments);
void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::cvvdp
