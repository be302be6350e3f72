// What float ADM's kernel takes and gives. One launch a scale does the transform, the decoupling
// and the masking of tiles, and writes only the approximation that the next scale reads.
//
// The order of the sums is ours, and fixed by the picture alone. A tile adds its terms in doubles,
// down each column and then across the columns. The host adds the tiles in raster order.
#pragma once

#include <array>

#include "kernels/adm/adm_kernels.h"
#include "kernels/planes/ladder.h"
#include "kernels/planes/planes.h"

namespace vmafd::float_adm {

using adm::kBands;
using adm::kScales;

inline constexpr std::array<const char*, kScales> kKernels = {
    "float_adm_scale0", "float_adm_scale1", "float_adm_scale2", "float_adm_scale3"};

// A tile has kInner x kInner positions of its own, and a ring around them that masks them.
inline constexpr int kTile = 32;
inline constexpr int kInner = kTile - 2;

// Of each band: the restored detail, the added impairment, and the reference.
inline constexpr int kSums = 3 * kBands;

// The reference's detail in one tile, as the leader of a ladder leaves it.
using TileDetail = float[kBands][kTile][kTile];

struct Variant {
  // For each scale: the weight of the horizontal and vertical bands, then the diagonal's.
  float weights[kScales][2];
  float gain_limit;
  float exponent;
  // 1/30, or 0 for no masking.
  float masking;

  bool operator==(const Variant&) const = default;
};

struct Arguments {
  Batch batch;
  int scale;
  adm::Axis x;
  adm::Axis y;
  // The reference, then the distorted picture. After the last scale, `next` is empty.
  planes::Plane pictures[2];
  planes::Plane next[2];
  Variant variant;
  // In a rendition's sums.
  int first_sum;
  planes::Part part;
  // In the reference's scratch.
  size_t detail_offset;

  VMAFD_HOST_DEVICE TileDetail& kept_detail(int frame, int tile) const {
    return reinterpret_cast<TileDetail*>(batch.scratch.reference<uint8_t>(frame) +
                                         detail_offset)[tile];
  }
  VMAFD_HOST_DEVICE int tiles_across() const { return DivideUp(x.needed.size(), kInner); }
  VMAFD_HOST_DEVICE int tiles() const { return tiles_across() * DivideUp(y.needed.size(), kInner); }
  // Of the ring's corner.
  VMAFD_HOST_DEVICE int left(int tile) const {
    return x.needed.begin + tile % tiles_across() * kInner - 1;
  }
  VMAFD_HOST_DEVICE int top(int tile) const {
    return y.needed.begin + tile / tiles_across() * kInner - 1;
  }
  VMAFD_HOST_DEVICE double* sums(int frame, int rendition, int tile) const {
    return batch.sums.pair<double>(frame, rendition) + first_sum + tile * kSums;
  }
};

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments);
void ScaleOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_adm
