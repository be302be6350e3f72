// What a kernel needs to turn samples into the light that leaves a display.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/format.h"

namespace vmafd::light {

// The constants hold the display's curve at this many steps, and its last value again.
inline constexpr int kCurveSteps = 4096;

// What the curve's values are.
enum class Scale : uint8_t {
  kShareOfPeak,
  // Luminance, as in PQ.
  kAbsolute,
  // The scene's light, as in HLG.
  kScene,
};

// sample * gain - offset
struct Range {
  float gain;
  float offset;
};

struct Model {
  int depth;
  Size size;
  // Its width is 0 for a monochrome picture.
  Size chroma_size;
  int shift_x;
  int shift_y;
  Range luma;
  Range chroma;
  float red_of_cr;
  float green_of_cb;
  float green_of_cr;
  float blue_of_cb;
  size_t curve_offset;
  Scale scale;
  // In candela a square metre: the peak, the peak less black, and the darkest light.
  float peak;
  float span;
  float floor;
  // HLG's system gamma, less 1.
  float scene_exponent;
};

}  // namespace vmafd::light
