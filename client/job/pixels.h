// Work on a picture's samples that is done on the host. `frame` holds all planes of one picture.
// The functions that change it take the planar layout, and bring `format` up to date.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/format.h"
#include "media/description.h"

namespace vmafd {

// Calls a generic function with a value of the type that the format's samples have.
template <typename Function>
void WithSampleType(const Format& format, Function function) {
  format.depth == 8 ? function(uint8_t{}) : function(uint16_t{});
}

template <typename Sample, typename Byte>
Sample* PlaneOf(Byte* frame, const Format& format, int plane) {
  return reinterpret_cast<Sample*>(frame + format.plane_offset(plane));
}

// The sample at (x, y) of a plane, in either layout. A subsampled plane takes its own coordinates.
int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y);

// Takes either layout.
void MakePlanar(std::vector<uint8_t>& frame, Format& format);

// The crop must lie inside the picture, and start at a chroma sample.
void CropTo(std::vector<uint8_t>& frame, Format& format, const Crop& crop);

// A picture of 4:2:2 cannot be transposed.
void Turn(std::vector<uint8_t>& frame, Format& format, Orientation orientation);

// Changes the range and the depth in one step, with one rounding. A sample beyond the old depth
// stays beyond the new one, so that the engine still refuses it.
void ConvertLevels(std::vector<uint8_t>& frame, Format& format, bool from_full, bool to_full,
                   int depth);

}  // namespace vmafd
