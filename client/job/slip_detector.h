// Detects a slip: the frame from which a rendition matches other frames of the reference than those
// it is paired with, as after a dropped or a repeated frame.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "client/job/thumbnail.h"

namespace vmafd {

struct Slip {
  int64_t frame;
  // From `frame` on, the rendition is this many frames later than the reference.
  int offset;
  // Whether no frame before it says that the two were ever in step.
  bool is_from_the_start;
};

// Watches one rendition. Not thread-safe.
class SlipDetector {
 public:
  // How many frames it looks to each side. It reports only slips of fewer frames, since the true
  // match of a frame that is best matched so far off may lie further still.
  static constexpr int kReach = 8;

  // Takes the rendition's frames in order. `reference(k)` gives the reference's frame `frame + k`,
  // or null if there is none. A slip is returned once, a little after the frame where it starts.
  std::optional<Slip> Add(int64_t frame, const Thumbnail& distorted,
                          const std::function<const Thumbnail*(int)>& reference);

 private:
  // The offset of the latest slip.
  int offset_ = 0;
  // For each other offset: for how many frames in a row it has matched better, and far better.
  std::array<int64_t, 2 * kReach + 1> better_for_{};
  std::array<int, 2 * kReach + 1> far_better_for_{};
};

}  // namespace vmafd
