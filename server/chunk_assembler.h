#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "engine/engine.h"

namespace vmafd {

// Copies chunks into a session's ring, and commits a frame once each of its bytes has come exactly
// once. So no frame is ever scored on what the slot held before. Not thread-safe.
class ChunkAssembler {
 public:
  ChunkAssembler(Session& session, const Request& request);

  // Returns false, having done nothing, if the frame's slot is not free yet but will be.
  absl::StatusOr<bool> Add(int input, int64_t frame, int64_t offset, const absl::Cord& data);
  // Fails if part of a frame at or after `frame_count` has come.
  absl::Status End(int input, int64_t frame_count);

 private:
  struct Partial {
    int64_t frame = -1;
    // The bytes that have come: start to end. No two ranges touch.
    std::map<int64_t, int64_t> ranges;
  };

  static absl::Status Cover(Partial& partial, int64_t begin, int64_t end);

  Session& session_;
  // For each input.
  std::vector<int64_t> whole_frame_bytes_;
  std::vector<std::vector<Partial>> slots_;
};

}  // namespace vmafd
