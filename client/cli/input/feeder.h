// Reads the inputs into a stream's slots, each on threads of its own.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/input/frame_notes.h"
#include "client/cli/input/input.h"
#include "client/score_stream.h"

namespace vmafd {

// What became of one input.
struct Fed {
  // The whole frames that it was seen to have, and what is wrong with the next.
  int64_t frames = 0;
  absl::Status cut;
  // Whether no sample had more than 10 bits, although the format has.
  bool shallow = false;
};

struct FedResult {
  Summary summary;
  std::vector<Fed> inputs;
};

// Scores up to `frame_limit` frames of the stream's inputs, or all if that is 0. A cut frame ends
// its input, and so does `stop`, which belongs to the readers. It is requested here too, once the
// stream has its outcome.
absl::StatusOr<FedResult> Feed(std::span<Input> inputs, int64_t frame_limit, ScoreStream& stream,
                               FrameNotes& notes, std::stop_source& stop);

}  // namespace vmafd
