// Where a context scores, as the environment says. docs/libvmaf.md lists the variables.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/in_process/in_process.h"

namespace vmafd::libvmaf {

// The daemon's address, or empty to score in the helper itself.
std::string ServerAddress();
absl::StatusOr<Backend> RequiredBackend();
// The name, and the rate of a live stream.
absl::Status ReadSessionSettings(Request& request);

// Connects to the daemon, or else starts an engine with `local`, on the GPU that the environment
// chooses.
absl::StatusOr<std::unique_ptr<Client>> OpenDestination(InProcessOptions local);

}  // namespace vmafd::libvmaf
