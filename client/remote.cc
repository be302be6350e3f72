#include "client/remote.h"

#include <algorithm>
#include <chrono>

#include "client/fleet/fleet.h"
#include "client/grpc_client.h"

namespace vmafd {

std::unique_ptr<Client> Connect(const std::string& address, const RemoteOptions& options) {
  if (!MayBeSeveral(address)) return ConnectToOne({address}, options);
  const auto connect = [options](const Endpoint& endpoint) {
    // The fleet tries another daemon instead of waiting for this one.
    RemoteOptions own = options;
    own.retry_time = {};
    own.connect_time =
        std::min<std::chrono::milliseconds>(own.connect_time, std::chrono::seconds(5));
    return ConnectToOne(endpoint, own);
  };
  return ConnectFleet({[address] { return Resolve(address); }, connect}, options);
}

}  // namespace vmafd
