// PSNR's kernel: the sum of squared errors of each plane. A rendition has three sums. For a map,
// a second kernel puts the size of each luma error after them.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/team.h"

namespace vmafd::psnr {

inline constexpr std::array<const char*, 2> kKernels = {"psnr", "psnr_map"};

// A rendition's sums: the squared errors of each plane, and then luma's moments in the order of
// float_moment's outputs. A map follows them.
enum Sum : uint8_t {
  kSquaredErrors,
  kReference = 3,
  kDistorted,
  kReferenceSquares,
  kDistortedSquares,
  kSums
};
inline constexpr int kMoments = kSums - kReference;
inline constexpr size_t kSumsBytes = kSums * sizeof(int64_t);
// The moments' partial sums have 32 bits.
inline constexpr int kDeepestWithMoments = 12;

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
  const char* kernel;
  int depth;
  int plane_count;
  Runs planes[3];
  // Each run is cut into pieces of this many samples, a multiple of 16.
  int piece_length;
  bool with_moments;
  bool with_map;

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

// A task takes a piece of luma.
struct ErrorSizes {
  using Arguments = psnr::Arguments;
  using Memory = team::NoMemory;

  static Grid GridOf(const Arguments& arguments) {
    return {arguments.pieces(0), arguments.batch.frames, arguments.batch.renditions};
  }

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    const Batch& batch = arguments.batch;
    const Piece piece(arguments, task.x);
    auto* sizes =
        reinterpret_cast<uint16_t*>(batch.sums.pair<uint8_t>(task.y, task.z) + kSumsBytes);
    const auto sample = [&](int side, int i) -> int {
      const DevicePicture picture = batch.picture(task.y, side);
      return arguments.depth == 8 ? picture[i] : reinterpret_cast<const uint16_t*>(picture)[i];
    };
    team::For(piece.length, [&](int k) {
      const int i = piece.offset + k;
      sizes[i] = Magnitude(sample(0, i) - sample(1 + task.z, i));
    });
  }
};

void SquaredErrorsOnCpu(Launcher& launcher, const Arguments& arguments);
void SquaredErrorsOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::psnr
