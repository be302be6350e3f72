// Picks the frames that an encode at a lower rate has kept of its source.
#pragma once

#include <cstdint>

namespace vmafd {

// A whole ratio of the rates keeps the first frame of every so many. Any other keeps the frames
// that FFmpeg's filter fps does.
class Thinning {
 public:
  // Keeps every frame.
  Thinning() = default;
  // `ratio` is the old rate over the new, from 1 to 10,000. It is taken for the simplest fraction
  // that lies within 0.001%, so that 29.97 is half of 60000/1001.
  explicit Thinning(double ratio);

  double ratio() const {
    return static_cast<double>(old_frames_) / static_cast<double>(new_frames_);
  }
  bool keeps_all() const { return old_frames_ == new_frames_; }

  // The old number of a frame that is kept.
  int64_t OldFrame(int64_t frame) const;
  // How many frames are kept of those below an old number, which may be negative.
  int64_t KeptBelow(int64_t old_frame) const;

 private:
  int64_t old_frames_ = 1;
  int64_t new_frames_ = 1;
};

}  // namespace vmafd
