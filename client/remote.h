// Scoring on a daemon.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/remote_options.h"

namespace vmafd {

// `address` is HOST:PORT. Each open stream has a connection of its own, which the next one reuses.
// While the daemon is full, Open waits and tries again as the daemon advises.
std::unique_ptr<Client> Connect(const std::string& address, const RemoteOptions& options = {});

}  // namespace vmafd
