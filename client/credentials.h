// What a client shows a daemon, and asks of it. Each call reads the files again.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/remote_options.h"
#include "grpcpp/client_context.h"
#include "grpcpp/security/credentials.h"

namespace vmafd {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentials(
    const RemoteOptions& options);

// Adds the bearer token, if there is one.
absl::Status Authorise(const RemoteOptions& options, grpc::ClientContext& context);

}  // namespace vmafd
