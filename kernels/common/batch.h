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

// Where a picture lies on the device.
using DevicePicture = const uint8_t*;

// Where a batch finds its pictures: a table in device memory, with a row for each recent frame and
// a column for each of a frame's pictures. The rows form a ring.
struct PictureIndex {
  const DevicePicture* table;
  int rows;
  int columns;
  // The row of the batch's first frame, and the rows from each of its frames to the next.
  int first_row;
  int row_step;
  // The column of the reference, and then that of each rendition in the batch.
  uint8_t column_of_side[1 + kMaxRenditions];

  VMAFD_HOST_DEVICE DevicePicture at(int frame, int side, int back) const {
    const int unwrapped = first_row + frame * row_step - back;
    const int row = unwrapped + (unwrapped < 0 ? rows : 0) - (unwrapped >= rows ? rows : 0);
    const DevicePicture* entry = table + row * columns + column_of_side[side];
#ifdef __CUDA_ARCH__
    // Tells the compiler that no kernel writes the table, and that pictures are in global memory.
    const auto picture =
        reinterpret_cast<DevicePicture>(__ldg(reinterpret_cast<const uintptr_t*>(entry)));
    __builtin_assume(__isGlobal(picture));
    return picture;
#else
    return *entry;
#endif
  }
};

// Some frames of one reference, each with the same renditions. Their pictures may lie anywhere.
//
// A picture is planar, and has the format that the metric was planned for. On the GPU it is aligned
// and padded to kAlignment. On the CPU it is aligned as its samples are, and nothing around it may
// be read. Its samples may exceed the bit depth: the session then fails, but no kernel may fault.
struct Batch {
  int frames;
  int renditions;
  // How many frames of the stream precede the batch, up to the history that the plan declares.
  int frames_before;
  PictureIndex pictures;

  // Zero at the first launch, and read back after the last.
  Region sums;
  // Zero at the first launch.
  Region cells;
  // Holds anything at the first launch.
  Region scratch;
  const uint8_t* constants;

  // Side 0 is the reference, and side r + 1 is rendition r. The picture is that of the frame `back`
  // places before `frame`, which must exist and lie within the history that the metric declares.
  VMAFD_HOST_DEVICE DevicePicture picture(int frame, int side, int back = 0) const {
    return pictures.at(frame, side, back);
  }
  VMAFD_HOST_DEVICE bool has_history(int frame, int back) const {
    return frames_before + frame >= back;
  }
  // For a metric that sets Needs::history_needs_no_sums, whose batches may leave frames out.
  VMAFD_HOST_DEVICE int spacing() const { return pictures.row_step; }
  VMAFD_HOST_DEVICE int history_of(int frame) const { return frames_before + frame * spacing(); }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* reference(int frame, int back = 0) const {
    return reinterpret_cast<const T*>(picture(frame, 0, back));
  }
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE const T* distorted(int frame, int rendition, int back = 0) const {
    return reinterpret_cast<const T*>(picture(frame, 1 + rendition, back));
  }
  // The picture that a conversion writes. It takes the place of the only rendition.
  template <typename T = uint8_t>
  VMAFD_HOST_DEVICE T* conversion_target(int frame) const {
    return const_cast<T*>(distorted<T>(frame, 0));
  }
};

}  // namespace vmafd
