// Turning and mirroring pictures by right angles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/format.h"

namespace vmafd {

struct Orientation {
  // A multiple of 90 degrees counter-clockwise, as FFmpeg's tools count.
  static Orientation Turn(int degrees);

  bool operator==(const Orientation&) const = default;

  bool is_upright() const { return *this == Orientation(); }
  Size SizeAfter(Size size) const { return transposes ? Size{size.height, size.width} : size; }

  // The flips follow the transposition.
  bool transposes = false;
  bool flips_across = false;
  bool flips_down = false;
};

// "turned by 90 degrees", "mirrored", and so on.
std::string ToString(Orientation orientation);

// Copies a plane whose rows lie `stride` bytes apart. `out` gets `turned_size`, without padding.
void CopyTurned(const uint8_t* plane, ptrdiff_t stride, int sample_bytes, Orientation orientation,
                Size turned_size, uint8_t* out);

}  // namespace vmafd
