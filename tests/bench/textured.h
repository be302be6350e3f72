// The benchmarks' content.
#pragma once

#include "tests/support/clips.h"

namespace vmafd::bench {

// The first frame of src01_576x324, where no pixel is flat, or of the heavily banded dark_1080p.
enum class Pair : uint8_t { kTextured, kBanded };

// One side of a pair: its frame, tiled, and panned 2 pixels a frame for 8 frames. Without
// $VMAFD_SHARED a generated frame stands in for it.
test::Clip Panned(Pair pair, const Format& format, bool distorted);

}  // namespace vmafd::bench
