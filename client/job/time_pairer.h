// Pairs frames by time: finds the frame that a distorted input shows at each reference frame's
// time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/input.h"

namespace vmafd {

// Frames are dropped where the input has a higher rate than the reference, and repeated where it
// has a lower one. Not thread-safe.
class TimePairer {
 public:
  // The input has a frame rate, and must outlive the object, which alone reads it.
  explicit TimePairer(Input& input) : input_(input) {}

  // Call this with the time of each reference frame in turn. The first call lines the input's first
  // frame up with that time. Returns the frame with its picture, or nothing after the input's end.
  absl::StatusOr<std::optional<SourceFrame>> FrameShownAt(double reference_time);

 private:
  Input& input_;
  // The input's time less the reference's, from the first call on.
  std::optional<double> clock_difference_;
  SourceFrame shown_;
  // The frame after `shown_`. A failure to find it counts only once `shown_` has had its time.
  absl::StatusOr<std::optional<VideoReader::Frame>> next_;
};

// What a TimePairer would pick for each frame that the reference sends, as indices in the input's
// file. Nothing unless both have their times at hand: in an index, or as evenly spaced frames.
std::optional<std::vector<int64_t>> PairAheadByTime(const Input& reference, const Input& input);

}  // namespace vmafd
