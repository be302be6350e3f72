// What float VIF's kernel takes and gives. There is one launch for each scale, which also writes
// the next. libvmaf adds each row from left to right in a float, so a task takes whole rows.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::float_vif {

inline constexpr int kScales = 4;

inline constexpr std::array<const char*, kScales + 1> kKernels = {
    "float_vif_scale0", "float_vif_scale1", "float_vif_scale2", "float_vif_scale3",
    "float_vif_prescale"};

// The filtered planes: the two pictures, their squares and their product.
enum Moment : uint8_t { kX, kY, kXX, kYY, kXY, kMoments };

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
  // In a rendition's sums: each row's numerator, then each row's denominator.
  int first_total;

  VMAFD_HOST_DEVICE float& total(int frame, int rendition, int term, int row) const {
    return batch.sums.pair<float>(frame, rendition)[first_total + term * pictures[0].height + row];
  }
};

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments);
void ScaleOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::float_vif
