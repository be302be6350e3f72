#include "client/job/pixels.h"

#include <algorithm>

#include "base/range_table.h"

namespace vmafd {
namespace {

// The unused low bits of a sample.
int Padding(const Format& format) {
  return format.layout == Layout::kSemiPlanar && format.depth > 8 ? 16 - format.depth : 0;
}

}  // namespace

std::vector<uint8_t> Cropped(const std::vector<uint8_t>& frame, const Format& from,
                             const Crop& crop) {
  Format to = from;
  to.size = crop.size;
  std::vector<uint8_t> out;
  out.reserve(to.frame_bytes());
  const bool paired = from.layout == Layout::kSemiPlanar;
  for (int plane = 0; plane < std::min(from.plane_count(), paired ? 2 : 3); ++plane) {
    const int64_t bytes = from.sample_bytes() * (paired && plane > 0 ? 2 : 1);
    for (int y = 0; y < to.plane_size(plane).height; ++y) {
      const int64_t row = y + (crop.top >> from.shift_y(plane));
      const uint8_t* start =
          frame.data() + from.plane_offset(plane) +
          (row * from.plane_size(plane).width + (crop.left >> from.shift_x(plane))) * bytes;
      out.insert(out.end(), start, start + to.plane_size(plane).width * bytes);
    }
  }
  return out;
}

void ConvertRange(std::vector<uint8_t>& frame, const Format& format, bool to_full) {
  const int top = (1 << format.depth) - 1;
  for (const bool chroma : {false, true}) {
    const std::vector<uint16_t> table = RangeTable(format.depth, chroma, to_full);
    const size_t end = chroma ? frame.size() : format.plane_offset(1);
    for (size_t i = chroma ? format.plane_offset(1) : 0; i < end; i += format.sample_bytes()) {
      const int sample =
          format.depth == 8 ? frame[i] : (frame[i] | frame[i + 1] << 8) >> Padding(format);
      if (sample > top) continue;
      const int changed = table[sample] << Padding(format);
      frame[i] = changed;
      if (format.depth > 8) frame[i + 1] = changed >> 8;
    }
  }
}

int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y) {
  size_t index = static_cast<size_t>(y) * format.plane_size(plane).width + x;
  const bool paired = plane > 0 && format.layout == Layout::kSemiPlanar;
  if (paired) index = 2 * index + plane - 1;
  index = format.plane_offset(paired ? 1 : plane) + index * format.sample_bytes();
  return format.depth == 8 ? frame[index]
                           : (frame[index] | frame[index + 1] << 8) >> Padding(format);
}

}  // namespace vmafd
