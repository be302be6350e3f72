// The one place that compares the descriptions of a job's inputs, and decides to convert, to warn
// or to refuse.
#pragma once

#include <stop_token>

#include "absl/status/status.h"
#include "client/job/options.h"
#include "client/job/pairing.h"

namespace vmafd {

// Sets each input's preparation, and the request's formats. It may read some pictures, to find
// bars.
absl::Status CompareInputs(const JobOptions& job, const std::stop_token& stop, Pairing& pairing);

// Has the host bring every picture of an input to the format in which it is scored.
absl::Status FollowChanges(Input& input, Pairing& pairing);

// Adds to each rendition's remarks what has been decided, and what looks wrong. The inputs have
// been lined up and indexed.
void RemarkBeforeScoring(Pairing& pairing);

}  // namespace vmafd
