// Who may use the daemon: TLS, client certificates and bearer tokens, all from files that may
// rotate.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "grpcpp/server_context.h"
#include "server/principals.h"

namespace vmafd {

struct AccessOptions {
  // Paths. Each may be empty.
  std::string cert;
  std::string key;
  std::string client_ca;
  std::string tokens;
  bool insecure = false;
  std::string principals;
};

// Fails for flags that contradict each other, and for a host beyond loopback that lacks TLS or
// authentication, unless that is allowed.
absl::Status CheckAccess(const AccessOptions& options, const std::string& host);

// Thread-safe.
class TokenList {
 public:
  // With an empty path, no call needs a token.
  explicit TokenList(std::string path) : path_(std::move(path)) {}

  // If the file cannot be read, the tokens stay as they were. If it has none, that is an error too,
  // and no token is accepted.
  absl::Status Reload();
  // Fails unless the call may go on. The caller's key stands for its token if tokens are
  // needed, or else for its certificate, or else is the empty one that all clients share. A key
  // gives no token away, and lasts as long as its token stays in the file.
  absl::StatusOr<Caller> Authenticate(const grpc::CallbackServerContext& context) const;

 private:
  const std::string path_;
  mutable Mutex mutex_;
  // Each with the number in its key.
  std::map<std::string, int64_t> tokens_ ABSL_GUARDED_BY(mutex_);
  int64_t last_number_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace vmafd
