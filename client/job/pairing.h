// Opens a job's inputs, and decides which frame of each meets which frame of the reference.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/input.h"
#include "client/job/options.h"
#include "client/job/result.h"

namespace vmafd {

// The frames sent around a range, as context. Only cvvdp looks further, and the engine refuses a
// range that comes with too few.
inline constexpr int64_t kContextFrames = 8;

struct Pairing {
  // The reference, then each distorted input. Their headers have been read, and no frames.
  std::vector<Input> inputs;
  // The job's request, with the formats, the range and the options that colour tags choose.
  Request request;
  // What is known before scoring: for each rendition, or for a probe's only input.
  std::vector<Remarks> remarks;
};

// Whether every input is a file that can be read again.
bool CanReopenAll(const Pairing& pairing);

// Opens, compares, lines up and indexes the inputs. `job` has been through CompleteOptions() and
// NameEveryStream(). The inputs keep `stop`, which ends their reads of
// pipes.
absl::StatusOr<Pairing> PairInputs(const JobOptions& job, const std::stop_token& stop);

// How many frames of each input to send, with the context after a range. 0 for all.
int64_t FrameLimit(const JobOptions& job, const Request& request,
                   int64_t context_after = kContextFrames);

// "1 frame late" or "2 frames early". The offset is not 0.
std::string DescribeOffset(int64_t offset);

}  // namespace vmafd
