// Tells from small copies of the frames whether two inputs are in step. It never realigns them.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/input/input.h"
#include "client/cli/input/thumbnail.h"

namespace vmafd {

// Watches one rendition, frame by frame.
class SlipDetector {
 public:
  // How far it looks to each side.
  static constexpr int kReach = 8;

  struct Slip {
    int64_t frame;
    // From then on, the rendition is this many frames later than the reference.
    int offset;
  };

  // `reference(k)` is the reference's frame k places from this one, or null.
  std::optional<Slip> Add(int64_t frame, const Thumbnail& distorted,
                          const std::function<const Thumbnail*(int)>& reference);

 private:
  int offset_ = 0;
  // For each other offset: for how many frames it has matched better, and far better.
  std::array<int64_t, 2 * kReach + 1> better_for_{};
  std::array<int, 2 * kReach + 1> far_better_for_{};
};

// The offset, of at most `reach` frames, at which the starts of two files match best. Both inputs
// are left as they are.
absl::StatusOr<int> FindOffset(const Input& reference, const Input& distorted, int reach);

}  // namespace vmafd
