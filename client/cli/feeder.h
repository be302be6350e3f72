// Reads the inputs into a stream's slots, each on threads of its own.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/video_reader.h"
#include "client/score_stream.h"

namespace vmafd {

struct FedResult {
  Summary summary;
  // For each rendition, a warning that it or the reference ended first, or nothing.
  std::vector<std::string> length_warnings;
};

// Scores up to `frame_limit` frames of the readers, which are the stream's inputs, or all if that
// is 0. A cut frame is an error unless no other input has a frame to pair with it. `stop` belongs
// to the readers, and is requested once the stream has its outcome.
absl::StatusOr<FedResult> Feed(std::span<VideoReader> readers, int64_t frame_limit,
                               ScoreStream& stream, std::stop_source& stop);

}  // namespace vmafd
