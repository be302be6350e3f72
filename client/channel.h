#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/fleet/addresses.h"
#include "client/remote_options.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd {

// With a connection of its own, which it makes for its first call.
absl::StatusOr<std::unique_ptr<v1::ScoringService::Stub>> MakeStub(const Endpoint& endpoint,
                                                                   const RemoteOptions& options);

// Gives a call with a short answer its deadline and its token.
absl::Status PrepareShortCall(const RemoteOptions& options, grpc::ClientContext& context);

}  // namespace vmafd
