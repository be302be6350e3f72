#pragma once

#include <cstdint>
#include <span>

#include "libvmaf/picture.h"

namespace vmafd::libvmaf {

// These throw a Failure.
void Allocate(VmafPicture& picture, VmafPixelFormat format, unsigned depth, unsigned width,
              unsigned height);
void Release(VmafPicture& picture);

// Fills `out` with the picture's leading planes, without padding. The engine rounds subsampled
// sides up and libvmaf down, so an odd side repeats its last sample.
void Pack(const VmafPicture& picture, std::span<uint8_t> out);

}  // namespace vmafd::libvmaf
