// The digest and the thumbnail of a picture, as the device and the client both compute them.
#pragma once

#include <cstdint>

namespace vmafd {

// A digest is the sum, modulo 2^32, of each scored sample times the weight of its place in the
// planar picture. It tells pictures apart that differ by chance, and no others.
constexpr uint32_t DigestWeight(uint32_t place) { return (place * (place + 0x9e3779b1)) | 1; }

// A thumbnail has the mean luma of each cell, row by row, on a scale of 16 bits.
inline constexpr int kThumbnailColumns = 64;
inline constexpr int kThumbnailRows = 36;
inline constexpr int kThumbnailCells = kThumbnailColumns * kThumbnailRows;
// At most this many lines of a cell are read, which keeps a thumbnail cheap.
inline constexpr int kThumbnailLines = 6;

}  // namespace vmafd
