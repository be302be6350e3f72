// Which frames of a session have come, and which may come next. Both ends of a stream keep one.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

// Input 0 is the reference, and input r + 1 is rendition r.
std::string InputName(int input);

enum class Placement : uint8_t {
  // The frame's slot is free.
  kNow,
  // It will be, without any more input.
  kSoon,
  // It will be only after frames that have not come.
  kAfterOthers,
  // Nothing will be paired with the frame, because other inputs have ended.
  kNever,
};

// Frames count from 0. Frame f lives in slot f % window of a ring, from the moment frame f - window
// is retired. Not thread-safe.
class FrameLedger {
 public:
  static constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();

  FrameLedger(int inputs, int window);

  // Fails for an input or frame that cannot exist, or that has come already.
  absl::StatusOr<Placement> Place(int input, int64_t frame) const;
  // Notes that the whole frame is in its slot. A frame that is never needed is ignored.
  absl::Status Commit(int input, int64_t frame);
  // Fails if the input has not committed exactly its first `count` frames, as far as they are
  // needed.
  absl::Status End(int input, int64_t count);
  // Frees the slots of the frames below `count`, which is at most complete().
  void Retire(int64_t count) { retired_ = count; }

  // The leading frames that every input has committed or ended before.
  int64_t complete() const { return complete_; }
  int64_t retired() const { return retired_; }
  int64_t window_end() const { return retired_ + window_; }
  // How many frames of the input are scored, or kUnknown.
  int64_t needed(int input) const;
  // Bit r is set if rendition r has the frame, which is below complete().
  uint32_t renditions_at(int64_t frame) const;
  bool all_ended() const;

 private:
  struct Input {
    // The frames below this are committed. `committed` has the frame in each slot.
    int64_t leading = 0;
    std::vector<int64_t> committed;
    int64_t count = kUnknown;
  };

  absl::Status CheckInput(int input) const;
  void Advance();

  int window_;
  std::vector<Input> inputs_;
  int64_t complete_ = 0;
  int64_t retired_ = 0;
};

}  // namespace vmafd
