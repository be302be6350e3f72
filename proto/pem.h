// The files of TLS, as the daemon and its clients read them.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace vmafd {

// Gives an empty text for an empty path.
absl::StatusOr<std::string> ReadPem(const std::string& path);

// gRPC takes any key for any certificate, and then fails each handshake.
absl::Status CheckKeyPair(const std::string& certificate_chain, const std::string& key);

}  // namespace vmafd
