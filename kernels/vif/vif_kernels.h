// What VIF's kernels take and give. There is one launch for each scale, which also writes the next.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/launcher.h"
#include "kernels/vif/vif_math.h"

namespace vmafd::vif {

// The GPU keeps one limit's sum in each lane of a warp.
inline constexpr int kMaxGainLimits = 32;

// One for each scale.
struct ReferenceSums {
  int64_t den_log;
  int64_t flat_count;
};

// For each scale, a rendition has the sum over its flat pixels, then num_log for each gain limit.
VMAFD_HOST_DEVICE constexpr int PairSumsPerScale(int gain_limits) { return 1 + gain_limits; }

// The four scales; then, on the GPU, the same for the renditions after the first.
inline constexpr std::array<const char*, 2 * kScales> kKernels = {
    "vif_scale0",        "vif_scale1",        "vif_scale2",        "vif_scale3",
    "vif_scale0_ladder", "vif_scale1_ladder", "vif_scale2_ladder", "vif_scale3_ladder"};

// A plane of the pyramid. Scales 1 to 3 have 16-bit samples, and lie at the same offset in the
// scratch of the reference and of each rendition.
struct Level {
  int width;
  int height;
  int pitch;
  size_t offset;
};

struct Arguments {
  Batch batch;
  int scale;
  // Of this scale's samples.
  int depth;
  Level level;
  Level next;
  // Where in the reference's scratch the GPU leaves its mean and variance for later renditions.
  size_t moments_offset;
  int gain_limit_count;
  size_t gain_limits_offset;
  // A copy of the first, which the GPU can use here without holding it in registers.
  GainLimit first_gain_limit;

  VMAFD_HOST_DEVICE const uint16_t* log_table() const {
    return reinterpret_cast<const uint16_t*>(batch.constants);
  }
  VMAFD_HOST_DEVICE const GainLimit* gain_limits() const {
    return reinterpret_cast<const GainLimit*>(batch.constants + gain_limits_offset);
  }
  VMAFD_HOST_DEVICE uint16_t* reference_level(int frame, const Level& which) const {
    return reinterpret_cast<uint16_t*>(batch.scratch.reference<uint8_t>(frame) + which.offset);
  }
  VMAFD_HOST_DEVICE uint16_t* distorted_level(int frame, int rendition, const Level& which) const {
    return reinterpret_cast<uint16_t*>(batch.scratch.pair<uint8_t>(frame, rendition) +
                                       which.offset);
  }
  template <typename T>
  VMAFD_HOST_DEVICE const T* reference(int frame) const {
    if (scale == 0) return batch.reference<T>(frame);
    return reinterpret_cast<const T*>(reference_level(frame, level));
  }
  template <typename T>
  VMAFD_HOST_DEVICE const T* distorted(int frame, int rendition) const {
    if (scale == 0) return batch.distorted<T>(frame, rendition);
    return reinterpret_cast<const T*>(distorted_level(frame, rendition, level));
  }
  VMAFD_HOST_DEVICE ReferenceSums& reference_sums(int frame) const {
    return batch.sums.reference<ReferenceSums>(frame)[scale];
  }
  VMAFD_HOST_DEVICE int64_t* pair_sums(int frame, int rendition) const {
    return batch.sums.pair<int64_t>(frame, rendition) + scale * PairSumsPerScale(gain_limit_count);
  }
};

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments);
void ScaleOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::vif
