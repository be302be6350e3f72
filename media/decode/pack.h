#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "media/decode/decoder.h"

namespace vmafd {

// Copies the planes of a planar picture in host memory back to back, without padding.
inline void PackPlanes(const DecodedPicture& picture, Planes planes, uint8_t* out) {
  for (int plane = 0; plane < picture.format.plane_count(planes); ++plane) {
    const Size size = picture.format.plane_size(plane);
    const size_t row_bytes = static_cast<size_t>(size.width) * picture.format.sample_bytes();
    for (ptrdiff_t row = 0; row < size.height; ++row, out += row_bytes)
      std::memcpy(out, picture.planes[plane] + row * picture.strides[plane], row_bytes);
  }
}

// Points the picture at planes that lie so.
inline void PointAtPackedPlanes(DecodedPicture& picture, Planes planes, const uint8_t* packed) {
  for (int plane = 0; plane < picture.format.plane_count(planes); ++plane) {
    picture.planes[plane] = packed + picture.format.plane_offset(plane);
    picture.strides[plane] = picture.format.plane_size(plane).width * picture.format.sample_bytes();
  }
}

}  // namespace vmafd
