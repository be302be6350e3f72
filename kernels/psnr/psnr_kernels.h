// PSNR's one kernel: the sum of squared errors of each plane. A rendition has three sums.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/launcher.h"

namespace vmafd::psnr {

inline constexpr std::array<const char*, 1> kKernels = {"psnr"};

// The scored samples of a plane, as runs of equal length. A plane scored whole is one run.
struct Runs {
  // In samples, from the start of the picture.
  int offset;
  int length;
  int count;
  int pitch;
};

struct Arguments {
  Batch batch;
  int depth;
  int plane_count;
  Runs planes[3];
  // Each run is cut into pieces of this many samples, a multiple of 16.
  int piece_length;

  VMAFD_HOST_DEVICE int pieces(int plane) const {
    return DivideUp(planes[plane].length, piece_length) * planes[plane].count;
  }
  int all_pieces() const { return pieces(0) + (plane_count > 1 ? 2 * pieces(1) : 0); }
};

// One of all_pieces().
struct Piece {
  int plane = 0;
  int offset;
  int length;

  VMAFD_HOST_DEVICE Piece(const Arguments& arguments, int index) {
    for (; index >= arguments.pieces(plane); ++plane) index -= arguments.pieces(plane);
    const Runs& runs = arguments.planes[plane];
    const int start = index / runs.count * arguments.piece_length;
    offset = runs.offset + index % runs.count * runs.pitch + start;
    length = Min(arguments.piece_length, runs.length - start);
  }
};

void SquaredErrorsOnCpu(Launcher& launcher, const Arguments& arguments);
void SquaredErrorsOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::psnr
