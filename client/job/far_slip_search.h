// Finds a slip that is too large for SlipDetector, by looking back over both inputs' recent frames.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "client/job/slip_detector.h"
#include "client/job/thumbnail.h"

namespace vmafd {

// Watches one rendition. It searches only while the paired frames differ. Not thread-safe.
class FarSlipSearch {
 public:
  static constexpr int kReach = 250;

  // Takes the pairs in order. Returns a slip of SlipDetector::kReach frames or more, once it is
  // sure.
  std::optional<Slip> Add(int64_t frame, const Thumbnail& reference, const Thumbnail& distorted);
  // Whether most frames have been nothing like their partners, or far more like others.
  bool has_mostly_failed_to_match() const { return 2 * mismatches_ > frames_; }

 private:
  // A thumbnail with a sixteenth of its cells.
  using Sketch = std::array<float, kThumbnailCells / 16>;
  struct Pair {
    Sketch reference;
    Sketch distorted;
  };

  static Sketch SketchOf(const Thumbnail& thumbnail);
  // The error at that offset, of the latest two frames that it pairs, or of those `back` before
  // them.
  float ErrorAt(int offset, int back = 0) const;
  // Whether the latest pair is in step by its motion, whatever else sets the two apart.
  bool MoveAlike() const;
  Slip TraceBack(int64_t frame, int offset) const;

  // The latest comes first.
  std::deque<Pair> pairs_;
  int64_t frames_ = 0;
  int64_t mismatches_ = 0;
  // For each offset, for how many frames in a row it has been among the best. Unused if that is
  // none.
  std::optional<std::array<int, 2 * kReach + 1>> votes_;
};

}  // namespace vmafd
