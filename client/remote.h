// Scoring on daemons.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/remote_options.h"

namespace vmafd {

// `address` is HOST:PORT, or several with commas between. A DNS name stands for all its addresses.
// While no daemon can take a session, Open waits for up to the retry time.
//
// With a list or a DNS name, streams are balanced over the daemons, a batch job runs on several at
// once, and a stream that loses its daemon goes on at another. The scores are the same.
std::unique_ptr<Client> Connect(const std::string& address, const RemoteOptions& options = {});

}  // namespace vmafd
