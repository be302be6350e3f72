// Work on a picture's samples that is done on the host: cropping, changing the range, and reading.
// `frame` holds all planes of one picture, in either layout.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/format.h"
#include "client/job/options.h"

namespace vmafd {

// The crop must lie inside the picture, and start at a chroma sample.
std::vector<uint8_t> Cropped(const std::vector<uint8_t>& frame, const Format& from,
                             const Crop& crop);

// Converts limited range to full, or the reverse. A sample beyond the bit depth is left as it is,
// so that the engine still refuses it.
void ConvertRange(std::vector<uint8_t>& frame, const Format& format, bool to_full);

// The sample at (x, y) of a plane. A subsampled plane takes its own coordinates.
int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y);

}  // namespace vmafd
