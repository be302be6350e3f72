// Says what a job's inputs are and what the job would do with them, without scoring.
#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/job/result.h"

namespace vmafd {

// One input is enough. It goes through the packets of compressed files, and so sees changes in
// their headers, and faults of their containers. What only decoding or comparing pictures shows, it
// does not.
absl::StatusOr<ProbeResult> ProbeInputs(JobOptions options, const std::stop_token& stop = {});

}  // namespace vmafd
