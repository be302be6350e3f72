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

// A picture that lies outside the ring, if not null, and the place in a slot that it stands for.
struct Loan {
  size_t offset;
  const uint8_t* picture;
};

// The loans of each slot in turn. Only the CPU has any.
struct LoanTable {
  const Loan* loans;
  int per_slot;
};

// Consecutive frames of one reference, each with the same renditions, in a ring of slots. A
// picture is planar, and has the format that the metric was planned for. On the GPU it is aligned
// and padded to kAlignment. On the CPU it is aligned as its samples are, and nothing around it may
// be read. Its samples may exceed the bit depth: the session then fails, but no kernel may fault.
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
  LoanTable lent;

  // At `offset` in the slot of the frame `back` places before `frame`, which must lie within the
  // metric's history. Only a conversion writes one, its target, which is never lent.
  VMAFD_HOST_DEVICE uint8_t* picture(int frame, int back, size_t offset) const {
    const int behind = slot[frame] - back;
    const int index = behind < 0 ? behind + slot_count : behind;
#ifndef __CUDA_ARCH__
    for (int i = 0; i < lent.per_slot; ++i) {
      const Loan& loan = lent.loans[index * lent.per_slot + i];
      if (loan.offset == offset && loan.picture != nullptr)
        return const_cast<uint8_t*>(loan.picture);
    }
#endif
    return ring + index * slot_bytes + offset;
  }
  VMAFD_HOST_DEVICE bool has_history(int frame, int back) const {
    return frames_before + frame >= back;
  }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* reference(int frame, int back = 0) const {
    return reinterpret_cast<const T*>(picture(frame, back, reference_offset));
  }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* distorted(int frame, int rendition, int back = 0) const {
    return reinterpret_cast<const T*>(picture(frame, back, rendition_offset[rendition]));
  }
};

}  // namespace vmafd
