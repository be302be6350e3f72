#include "media/orientation.h"

#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace vmafd {

Orientation Orientation::Turn(int degrees) {
  const int quarters = (degrees / 90 % 4 + 4) % 4;
  return {quarters % 2 == 1, quarters >= 2, quarters == 1 || quarters == 2};
}

std::string ToString(Orientation orientation) {
  Orientation unmirrored = orientation;
  unmirrored.flips_across = !unmirrored.flips_across;
  for (int degrees = 0; degrees < 360; degrees += 90) {
    const std::string turned = absl::StrCat("turned by ", degrees, " degrees");
    if (orientation == Orientation::Turn(degrees)) return degrees == 0 ? "upright" : turned;
    if (unmirrored == Orientation::Turn(degrees))
      return degrees == 0 ? "mirrored" : turned + " and mirrored";
  }
  return "";
}

void CopyTurned(const uint8_t* plane, ptrdiff_t stride, int sample_bytes, Orientation orientation,
                Size turned_size, uint8_t* out) {
  const auto [width, height] = turned_size;
  const ptrdiff_t bytes = sample_bytes;
  ptrdiff_t across = bytes;
  ptrdiff_t down = stride;
  if (orientation.transposes) std::swap(across, down);
  const uint8_t* row = plane;
  if (orientation.flips_across) row += (width - 1) * std::exchange(across, -across);
  if (orientation.flips_down) row += (height - 1) * std::exchange(down, -down);
  for (int y = 0; y < height; ++y, row += down, out += width * bytes) {
    if (across == bytes) {
      std::memcpy(out, row, width * bytes);
    } else {
      for (int x = 0; x < width; ++x) std::memcpy(out + x * bytes, row + x * across, bytes);
    }
  }
}

}  // namespace vmafd
