// Prints a result, and writes its logs, page and images.
#pragma once

#include "absl/status/status.h"
#include "client/cli/output/result.h"

namespace vmafd {

// Finds out before the work whether all could be written. It makes the folder for images.
absl::Status CheckDestinations(const CommandLine& command);

// Writes all that it can, and returns the first failure.
absl::Status Publish(const Result& result);

}  // namespace vmafd
