#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"

namespace vmafd {

// The client's end of a daemon's shared memory socket. It serves one session at a time, and keeps
// the region mapped between them.
class SharedLink {
 public:
  // Fails if the daemon is on another host, or out of reach.
  static absl::StatusOr<SharedLink> Connect(const std::string& address);

  const std::string& token() const { return token_; }
  // Call this once after each acceptance of the token. Returns the ring, or null for region 0.
  absl::StatusOr<std::shared_ptr<uint8_t>> Receive(int64_t region, size_t bytes);

 private:
  UniqueFd socket_;
  std::string token_;
  int64_t region_ = 0;
  size_t bytes_ = 0;
  std::shared_ptr<uint8_t> ring_;
};

}  // namespace vmafd
