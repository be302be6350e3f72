// Allocates libvmaf's pictures, and copies them into the slots that the helper reads.
#pragma once

#include <cstdint>
#include <future>
#include <span>

#include "libvmaf/picture.h"

namespace vmafd::libvmaf {

// The work of vmaf_picture_alloc and vmaf_picture_unref. Both may throw a Failure.
void Allocate(VmafPicture& picture, VmafPixelFormat format, unsigned depth, unsigned width,
              unsigned height);
void Release(VmafPicture& picture);

// The packed size of the picture's planes, up to the first that is missing or too small.
size_t SoundBytes(const VmafPicture& picture);
// Throws unless a picture of `sound_bytes` has the planes that make up a frame's first `bytes`.
void CheckPlanes(size_t sound_bytes, size_t bytes);

// Fills `out` with the picture's leading planes, without padding, and frees the picture if it has a
// `ref`. The engine rounds subsampled sides up and libvmaf down, so an odd side repeats its last
// sample. Copying and blanking cost more than a GPU's scoring, so a large picture gets a thread.
std::future<void> Consume(const VmafPicture& picture, std::span<uint8_t> out);

}  // namespace vmafd::libvmaf
