// Runs one stream on many daemons, and survives the loss of any of them.
//
// The caller's frames land in a bounded buffer, and stay until they have their scores. The clip is
// cut into segments, and each runs as a session of its own with the context that its scores need.
// If a session is lost, another goes on from the first frame without scores. Scores come out in
// order and are pooled here, so all has the bits of one session.
#pragma once

#include <memory>

#include "client/client.h"
#include "client/fleet/daemon_set.h"
#include "client/remote_options.h"

namespace vmafd {

// The Client that Connect() returns for a list of daemons or a DNS name.
std::unique_ptr<Client> ConnectFleet(Discovery discovery, const RemoteOptions& options);

}  // namespace vmafd
