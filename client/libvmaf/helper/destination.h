// Where a context scores, as the environment says. docs/libvmaf.md lists the variables.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/in_process/in_process.h"

namespace vmafd::libvmaf {

// Empty if there is none.
std::string ServerAddress();
absl::StatusOr<Backend> RequiredBackend();

// The daemon, or else an engine with `local`, whose GPU the environment chooses.
absl::StatusOr<std::unique_ptr<Client>> OpenDestination(InProcessOptions local);

}  // namespace vmafd::libvmaf
