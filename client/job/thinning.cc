#include "client/job/thinning.h"

#include <cmath>

namespace vmafd {

Thinning::Thinning(double ratio) {
  for (;; ++new_frames_) {
    const double exact = ratio * static_cast<double>(new_frames_);
    old_frames_ = std::llround(exact);
    if (std::abs(static_cast<double>(old_frames_) - exact) <= 1e-5 * exact) return;
  }
}

int64_t Thinning::OldFrame(int64_t frame) const {
  if (new_frames_ == 1) return frame * old_frames_;
  // The last one whose time rounds to this frame's.
  return frame / new_frames_ * old_frames_ +
         ((2 * (frame % new_frames_) + 1) * old_frames_ - 1) / (2 * new_frames_);
}

int64_t Thinning::KeptBelow(int64_t old_frame) const {
  if (old_frame <= 0) return 0;
  int64_t count =
      old_frame / old_frames_ * new_frames_ + old_frame % old_frames_ * new_frames_ / old_frames_;
  while (OldFrame(count) < old_frame) ++count;
  return count;
}

}  // namespace vmafd
