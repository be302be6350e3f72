// Reads a session's inputs into its stream, each input on threads of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/frame_records.h"
#include "client/job/input.h"
#include "client/job/reference_hashes.h"
#include "client/score_stream.h"

namespace vmafd {

struct FeedOptions {
  // The most frames to send of each input. 0 for all.
  int64_t frame_limit = 0;
  // Which frames' records get the whole picture. Null for none.
  std::function<bool(int64_t frame)> records_picture;
  // Whether every input is known to have `frame_limit` frames. One with fewer gives
  // IndexIsUntrue().
  bool limit_is_exact = false;
  // Called from any thread after each frame's record is added. It may be null.
  std::function<void(int64_t frame)> on_recorded;
  // Those of the request, or null.
  const ReferenceHashes* hashes = nullptr;
};

// What reading one input has shown.
struct InputOutcome {
  // The whole frames that were read.
  int64_t frames = 0;
  // DataLoss if it is cut short there, or has gone bad.
  absl::Status cut_short;
  // Whether no sample had more than 10 bits, although the format has.
  bool fits_10_bits = false;
  ContainerFaults faults;
  // Why the hardware handed it to software midway, or empty.
  std::string fallback;
  // See InputResult. The collector sets it.
  std::string damaged_frames;
};

// Sends the inputs' frames, records each before it is sent, and waits for the stream's outcome. An
// input of frames ends early at a frame that is cut short, or when `stop` is requested. Any other
// failure cancels the stream. `stop` must be the source of the inputs' tokens: it is requested once
// the stream has its outcome, to release readers that still wait for a pipe.
absl::StatusOr<std::vector<InputOutcome>> Feed(std::span<Input> inputs, const FeedOptions& options,
                                               ScoreStream& stream, FrameRecords& records,
                                               std::stop_source& stop);

}  // namespace vmafd
