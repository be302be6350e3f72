// What Butteraugli's kernels take and give. All but the first two and the last run at two sizes.
//
//   linear    samples to linear RGB
//   halve     that at half the size
//   opsin     XYB, with a gain that adapts to the surroundings
//   low, middle, high   each splits one band off what is left
//   activity  how busy each place is
//   distance  the bands' differences, masked by the reference's activity
//   norms     the sums of the distances' powers
//
// Renditions take turns in the reference's scratch, so a ladder needs no more of it than a pair.
#pragma once

#include <array>

#include "base/format.h"
#include "kernels/planes/planes.h"

namespace vmafd::butteraugli {

enum KernelIndex : uint8_t {
  kLinear,
  kHalve,
  kOpsin,
  kLow,
  kMiddle,
  kHigh,
  kActivity,
  kDistance,
  kNorms
};
inline constexpr std::array<const char*, 9> kKernels = {
    "butteraugli_linear",   "butteraugli_halve",    "butteraugli_opsin",
    "butteraugli_low",      "butteraugli_middle",   "butteraugli_high",
    "butteraugli_activity", "butteraugli_distance", "butteraugli_norms"};

// Gaussians, named by their taps. The first is mirrored at the edges. The others leave out what
// lies beyond, and are scaled by tables.
enum Blur : uint8_t { kBlur5, kBlur7, kBlur13, kBlur15, kBlur33, kBlurs };
constexpr int RadiusOf(Blur blur) { return std::array{2, 3, 6, 7, 16}[blur]; }

// A picture's planes at one size. Channels X, Y and B follow each other. A plane is used again once
// no kernel reads what it held.
enum Slot : uint8_t {
  kRgb = 0,
  kXyb = 3,
  kLowBand = 6,
  kAboveLow = 0,
  kMiddleBand = 3,
  kAboveMiddle = 9,
  kHighBand = 0,
  kHighestBand = 11,
  kRoughActivity = 2,
  kSmoothActivity = 9,
  // Of the distorted picture alone.
  kDistances = 10,
  kSlots = 13,
};

// Powers of the distances over their peak are added in this unit.
inline constexpr float kUnit = 0x1p-36f;

// With a map, the distances follow this, at the pitch of the full size.
struct Sums {
  // Of the powers 3, 6 and 12.
  int64_t powers[3];
  // The bits of a float.
  int32_t peak;
};

struct Level {
  Size size;
  int pitch;
  // Of the reference's planes, which the distorted picture's follow.
  size_t offset;
  // Among the constants, for each blur in turn: the factors of `pitch` columns, then of the rows.
  size_t factors_offset;
};

struct Arguments {
  Batch batch;
  int rendition;
  planes::Colours pictures[2];
  planes::RgbMatrix matrix;
  float intensity;
  bool with_map;
  // The full size, then half of it unless that is too small.
  int level_count;
  Level levels[2];
  // The level of this launch.
  int level;
  // Those of all blurs, each from its centre.
  float taps[39];

  static constexpr int FirstTap(Blur blur) { return std::array{0, 3, 7, 14, 22}[blur]; }
};

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments);
void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::butteraugli
