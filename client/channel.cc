#include "client/channel.h"

#include <chrono>
#include <string>

#include "base/status.h"
#include "client/credentials.h"
#include "grpcpp/create_channel.h"
#include "proto/transport.h"

namespace vmafd {
namespace {

constexpr int kKeepaliveMilliseconds = 30000;

}  // namespace

absl::StatusOr<std::unique_ptr<v1::ScoringService::Stub>> MakeStub(const Endpoint& endpoint,
                                                                   const RemoteOptions& options) {
  VMAFD_ASSIGN_OR_RETURN(const auto credentials, ChannelCredentials(options));
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kChannelTuning) arguments.SetInt(name, value);
  for (const auto& [name, value] : Keepalive(kKeepaliveMilliseconds)) arguments.SetInt(name, value);
  const std::string& name = options.server_name.empty() ? endpoint.name : options.server_name;
  if (options.uses_tls() && !name.empty()) arguments.SetSslTargetNameOverride(name);
  // gRPC sees only the address that the name has given.
  if (IsExemptFromProxy(endpoint.name)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Else channels to one address would share a connection, and so one core at each end.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A stream cannot be retried, so nothing needs to be kept for that.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  return v1::ScoringService::NewStub(
      grpc::CreateCustomChannel(endpoint.address, credentials, arguments));
}

absl::Status PrepareShortCall(const RemoteOptions& options, grpc::ClientContext& context) {
  context.set_deadline(std::chrono::system_clock::now() + options.connect_time);
  return Authorise(options, context);
}

}  // namespace vmafd
