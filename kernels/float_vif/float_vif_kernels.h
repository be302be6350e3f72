// What float VIF's kernel takes and gives. There is one launch for each scale, which also writes
// the next. libvmaf adds each row from left to right in a float, so a task takes whole rows.
#pragma once

#include <array>

#include "kernels/planes/ladder.h"
#include "kernels/planes/planes.h"

namespace vmafd::float_vif {

inline constexpr int kScales = 4;

inline constexpr std::array<const char*, kScales + 1> kKernels = {
    "float_vif_scale0", "float_vif_scale1", "float_vif_scale2", "float_vif_scale3",
    "float_vif_prescale"};

// The filtered planes: the two pictures, their squares and their product.
enum Moment : uint8_t { kX, kY, kXX, kYY, kXY, kMoments };

// A follower in a ladder filters none that are of the reference alone.
VMAFD_HOST_DEVICE constexpr bool IsFiltered(int moment, bool follows) {
  return !follows || (moment != kX && moment != kXX);
}

struct Statistic {
  double noise;
  // The least float that is not below the noise.
  float least_texture;
  float flat_weight;
  float gain_limit;
};

struct Arguments {
  Batch batch;
  int scale;
  // The reference, then the distorted picture. After the last scale, `next` is empty.
  planes::Plane pictures[2];
  planes::Plane next[2];
  planes::Taps taps;
  planes::Taps next_taps;
  Statistic statistic;
  // Of each row's numerator in a rendition's sums, and of its denominator in the reference's.
  int first_total;
  planes::Part part;
  // Where the leader of a ladder leaves the moments kX and kXX.
  planes::Plane kept[2];

  VMAFD_HOST_DEVICE float& numerator(int frame, int rendition, int row) const {
    return batch.sums.pair<float>(frame, rendition)[first_total + row];
  }
  VMAFD_HOST_DEVICE float& denominator(int frame, int row) const {
    return batch.sums.reference<float>(frame)[first_total + row];
  }
  VMAFD_HOST_DEVICE float* kept_row(int frame, int moment, int row) const {
    return kept[moment == kXX].view<float>(batch, frame, 0).row(row);
  }
};

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments);
void ScaleOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_vif
