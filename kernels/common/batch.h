// What a kernel sees of the frames and memory of one launch. All pointers are the device's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/limits.h"
#include "kernels/common/arithmetic.h"

namespace vmafd {

inline constexpr int kMaxBatchFrames = 16;

// Sizes of one kind of memory, for each frame.
struct Extent {
  // Bytes for results that depend on the reference alone.
  size_t reference = 0;
  // Bytes for each rendition.
  size_t pair = 0;
};

// One kind of memory, for all frames and renditions of a batch.
struct Region {
  uint8_t* base;
  size_t frame_stride;
  size_t pair_offset;
  size_t pair_stride;

  template <typename T>
  VMAFD_HOST_DEVICE T* reference(int frame) const {
    return reinterpret_cast<T*>(base + frame * frame_stride);
  }
  template <typename T>
  VMAFD_HOST_DEVICE T* pair(int frame, int rendition) const {
    return reinterpret_cast<T*>(base + frame * frame_stride + pair_offset +
                                rendition * pair_stride);
  }
  // Side 0 is the reference, and side r + 1 is rendition r.
  template <typename T>
  VMAFD_HOST_DEVICE T* side(int frame, int side) const {
    return side == 0 ? reference<T>(frame) : pair<T>(frame, side - 1);
  }
};

// Consecutive frames of one reference, each with the same renditions, in a ring of slots. A
// picture is planar, has the format that the metric was planned for, and is aligned to kAlignment.
// Its samples may exceed the bit depth: the session then fails, but no kernel may fault.
struct Batch {
  uint8_t* ring;
  size_t slot_bytes;
  int slot_count;
  int frames;
  int renditions;
  // How many frames of the stream precede frame 0, up to kMaxBatchFrames.
  int frames_before;
  uint8_t slot[kMaxBatchFrames];
  size_t reference_offset;
  size_t rendition_offset[kMaxRenditions];

  // Zero at the first launch, and read back after the last.
  Region sums;
  // Zero at the first launch.
  Region cells;
  // Holds anything at the first launch.
  Region scratch;
  const uint8_t* constants;

  // The slot of the frame `back` places before `frame`, which must lie within the metric's history.
  VMAFD_HOST_DEVICE uint8_t* slot_of(int frame, int back = 0) const {
    const int index = slot[frame] - back;
    return ring + (index < 0 ? index + slot_count : index) * slot_bytes;
  }
  VMAFD_HOST_DEVICE bool has_history(int frame, int back) const {
    return frames_before + frame >= back;
  }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* reference(int frame, int back = 0) const {
    return reinterpret_cast<const T*>(slot_of(frame, back) + reference_offset);
  }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* distorted(int frame, int rendition, int back = 0) const {
    return reinterpret_cast<const T*>(slot_of(frame, back) + rendition_offset[rendition]);
  }
};

}  // namespace vmafd
