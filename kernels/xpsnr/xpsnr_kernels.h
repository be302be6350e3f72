// XPSNR's one kernel, which makes only integers. A task's y is its frame and its z is its side: the
// reference's gives each block's activity, and a rendition's gives each block's squared errors.
#pragma once

#include <array>
#include <cstdint>

#include "base/format.h"
#include "kernels/common/launcher.h"

namespace vmafd::xpsnr {

inline constexpr std::array<const char*, 1> kKernels = {"xpsnr"};

// Blocks are in raster order.
struct Activity {
  int64_t spatial;
  int64_t temporal;
};
struct Errors {
  int64_t of_plane[3];
};

struct Plane {
  // In samples, from the start of the picture.
  int offset;
  Size size;
  Size block;
};

struct Arguments {
  Batch batch;
  int depth;
  int plane_count;
  Plane planes[3];
  // The counts of blocks.
  int across;
  int down;
  // The side of the cells on which activity is measured: 1 or 2. It is 0 if there are no weights.
  int step;
  // How many earlier frames the temporal filter reads: 1 or 2.
  int order;

  VMAFD_HOST_DEVICE Size cells() const {
    return {DivideUp(planes[0].size.width, step), DivideUp(planes[0].size.height, step)};
  }
  // What the frame `back` places earlier counts for. Frames before the first are black.
  VMAFD_HOST_DEVICE int temporal_weight(int frame, int back) const {
    if (back > order || !batch.has_history(frame, back)) return 0;
    return back == 1 ? -order : 1;
  }
};

void AddBlocksOnCpu(Launcher& launcher, const Arguments& arguments);
void AddBlocksOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::xpsnr
