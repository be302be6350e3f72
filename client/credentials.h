// TLS and bearer tokens for calls to a daemon. Each function reads its files anew, so renewed
// certificates and tokens take effect without a restart.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/remote_options.h"
#include "grpcpp/client_context.h"
#include "grpcpp/security/credentials.h"

namespace vmafd {

// TLS credentials if the options ask for TLS, and else plain ones.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentials(
    const RemoteOptions& options);

// Adds the bearer token to a call, if the options name a token file.
absl::Status Authorise(const RemoteOptions& options, grpc::ClientContext& context);

}  // namespace vmafd
