// Lets a client on the daemon's host write frames straight into the daemon's memory.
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

  // Goes into the next session's opening, where it asks for a shared region. It works once.
  const std::string& token() const { return token_; }
  // Maps the region that an acceptance names, which must hold `bytes`, and renews the token. Call
  // this once after each accepted opening. Region 0 means that none is shared, and gives null.
  absl::StatusOr<std::shared_ptr<uint8_t>> Receive(int64_t region, size_t bytes);

 private:
  UniqueFd socket_;
  std::string token_;
  int64_t region_ = 0;
  size_t bytes_ = 0;
  std::shared_ptr<uint8_t> ring_;
};

}  // namespace vmafd
