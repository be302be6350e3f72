// Sessions on one daemon.
#pragma once

#include <memory>
#include <string>

#include "client/client.h"
#include "client/remote_options.h"

namespace vmafd {

// Each open stream has a connection of its own, which the next one reuses.
std::unique_ptr<Client> ConnectToOne(const std::string& address, const RemoteOptions& options);

}  // namespace vmafd
