#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/daemon.h"

namespace vmafd {

// Reads --flagfile, then $VMAFD_FLAG_NAME, then the other arguments, and sets up the log. The last
// value wins. A flag that is unknown or of the wrong type ends the process, and any error names it.
absl::StatusOr<DaemonOptions> ReadFlags(const std::vector<std::string>& arguments);

}  // namespace vmafd
