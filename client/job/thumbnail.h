// A small copy of a frame, by which frames of two inputs are matched. It is cheap enough to make of
// every frame.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/format.h"
#include "base/picture_marks.h"

namespace vmafd {

// Luma in 64 x 36 cells, on the scale of 8 bits, less its mean. The cells average away coding
// noise.
using Thumbnail = std::array<float, kThumbnailCells>;

// `luma` starts with the luma plane, and is aligned as its samples are.
Thumbnail MakeThumbnail(const Format& format, std::span<const uint8_t> luma);
// From a PictureNote's, which has all its cells.
Thumbnail MakeThumbnail(std::span<const uint16_t> cells);
// The digest that a PictureNote would have, of planar samples.
uint32_t MakeDigest(const Format& format, std::span<const uint8_t> samples);
// The mean of the squared differences of the cells. One that is at least `enough` may come out
// lower, but not below that.
float SquaredError(const Thumbnail& a, const Thumbnail& b, float enough = INFINITY);

}  // namespace vmafd
