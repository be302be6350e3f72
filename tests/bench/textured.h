// The benchmarks' content.
#pragma once

#include "tests/support/clips.h"

namespace vmafd::bench {

// One side of the textured pair: the first frame of src01_576x324, tiled, and panned 2 pixels a
// frame for 8 frames. Without $VMAFD_SHARED a generated frame stands in for it.
test::Clip Textured(const Format& format, bool distorted);

}  // namespace vmafd::bench
