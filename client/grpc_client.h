// The Client that scores on one daemon, over gRPC and, on the daemon's host, shared memory.
#pragma once

#include <memory>

#include "client/client.h"
#include "client/fleet/addresses.h"
#include "client/remote_options.h"

namespace vmafd {

// Connects only when a stream opens. Each open stream has a connection of its own, which a later
// stream reuses if the session succeeded.
std::unique_ptr<Client> ConnectToOne(const Endpoint& endpoint, const RemoteOptions& options);

}  // namespace vmafd
