#pragma once

#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/options.h"

namespace vmafd {

// Replaces each input that has `every_stream` by one input for each of its video streams. Returns,
// for each input that there is then, the place of the one that it came from.
absl::StatusOr<std::vector<int>> NameEveryStream(JobOptions& options, const std::stop_token& stop);

}  // namespace vmafd
