// Takes a decoder's picture into a session's ring: cropped, planar, low-aligned and in the wanted
// range. The same launch makes the picture's digest and thumbnail (base/picture_marks.h).
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/picture_marks.h"
#include "kernels/common/team.h"

namespace vmafd::surface {

// Each task copies a band of this many rows of one plane, or makes one row of the thumbnail.
inline constexpr int kBandRows = 4;

struct Plane {
  // The first sample after the crop, the bytes from row to row, and the samples from each to the
  // next.
  const uint8_t* from;
  ptrdiff_t stride;
  int step;
  int width;
  int height;
  // The samples ahead of this plane in the result.
  int to_offset;
  // See base/range_table.h. Null for no change.
  const uint16_t* range_table;

  VMAFD_HOST_DEVICE int bands() const { return DivideUp(height, kBandRows); }
};

struct Arguments {
  Plane planes[3];
  // Of all planes together. The thumbnail's tasks follow theirs.
  int bands;
  int depth;
  // The unused low bits of the decoder's samples.
  int padding_bits;
  uint8_t* to;
  // Each band's part of the digest.
  uint32_t* digests;
  uint16_t* thumbnail;
};

template <typename T>
struct Kernel {
  using Arguments = surface::Arguments;
  struct Memory {
    uint32_t digest;
  };
  static constexpr int kThreads = 256;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory& memory) {
    if (task.x >= arguments.bands) return MakeThumbnailRow(arguments, task.x - arguments.bands);
    int band = task.x;
    int plane = 0;
    for (; band >= arguments.planes[plane].bands(); ++plane)
      band -= arguments.planes[plane].bands();
    team::Once([&] { memory.digest = 0; });
    CopyBand(arguments, arguments.planes[plane], band, memory.digest);
    team::Once([&] { arguments.digests[task.x] = memory.digest; });
  }

 private:
  // A worker that has been taken over may send any sample, so the mask keeps it inside the table.
  static VMAFD_HOST_DEVICE uint32_t Sample(const Plane& plane, int padding_bits, uint32_t mask,
                                           int x, int y) {
    const uint32_t sample =
        (reinterpret_cast<const T*>(plane.from + y * plane.stride)[x * plane.step] >>
         padding_bits) &
        mask;
    return plane.range_table != nullptr ? plane.range_table[sample] : sample;
  }

  static VMAFD_HOST_DEVICE void CopyBand(const Arguments& arguments, const Plane plane, int band,
                                         uint32_t& digest) {
#ifdef __CUDA_ARCH__
    constexpr int kParts = kThreads;
#else
    constexpr int kParts = 1;
#endif
    T* const to = reinterpret_cast<T*>(arguments.to);
    const int padding_bits = arguments.padding_bits;
    const uint32_t mask = (1u << arguments.depth) - 1;
    team::For(kParts, [&](int part) {
      uint32_t sum = 0;
      for (int y = band * kBandRows; y < Min((band + 1) * kBandRows, plane.height); ++y) {
        const int row = plane.to_offset + y * plane.width;
        for (int x = part; x < plane.width; x += kParts) {
          const uint32_t sample = Sample(plane, padding_bits, mask, x, y);
          to[row + x] = static_cast<T>(sample);
          sum += sample * DigestWeight(row + x);
        }
      }
      team::Add(digest, sum);
    });
  }

  static VMAFD_HOST_DEVICE void MakeThumbnailRow(const Arguments& arguments, int row) {
    const Plane& luma = arguments.planes[0];
    const int lines = Clamp(luma.height / kThumbnailRows, 1, kThumbnailLines);
    const uint32_t mask = (1u << arguments.depth) - 1;
    team::For(kThumbnailColumns, [&](int column) {
      const int left = column * luma.width / kThumbnailColumns;
      const int right = Max((column + 1) * luma.width / kThumbnailColumns, left + 1);
      uint32_t total = 0;
      for (int line = row * lines; line < (row + 1) * lines; ++line) {
        const int y = (2 * line + 1) * luma.height / (2 * kThumbnailRows * lines);
        for (int x = left; x < right; ++x)
          total += Sample(luma, arguments.padding_bits, mask, x, y);
      }
      arguments.thumbnail[row * kThumbnailColumns + column] =
          static_cast<uint16_t>((total << (16 - arguments.depth)) / ((right - left) * lines));
    });
  }
};

// There is a task for each band, and for each row of the thumbnail if that is not null.
void TakeIn(Launcher& launcher, const Arguments& arguments);
void TakeInOnCuda(Launcher& launcher, Grid grid, const Arguments& arguments);

}  // namespace vmafd::surface
