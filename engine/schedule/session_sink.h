#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "engine/scores/results.h"

namespace vmafd {

// Gets a session's results. Calls come one at a time from the engine's threads, with no lock held.
// They may call the session. Their time is charged to it, and they should not block.
class SessionSink {
 public:
  virtual ~SessionSink() = default;

  // New scores, in order for each rendition. Frames below `window_end` now have a slot.
  virtual void OnProgress(std::span<const FrameScores> scores, int64_t window_end) = 0;
  // Exactly once, and last. The device has finished with the session's memory, or is lost.
  virtual void OnDone(const absl::StatusOr<Summary>& outcome) = 0;
};

}  // namespace vmafd
