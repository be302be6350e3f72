// Scoring on a daemon.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace vmafd {

struct RemoteOptions {
  // Write frames into the daemon's own ring where it is on this host. Else they go over gRPC.
  bool shared_memory = true;
};

// `address` is HOST:PORT. Each open stream has a connection of its own, which the next one reuses.
std::unique_ptr<Client> Connect(const std::string& address, const RemoteOptions& options = {});

}  // namespace vmafd
