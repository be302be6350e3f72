// The Unix socket over which a daemon lends shared memory. docs/protocol.md describes the exchange.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"

namespace vmafd {

// The one message, from daemon to client. The file descriptor of a region goes with it.
struct LinkMessage {
  std::array<char, 8> magic = {'v', 'm', 'a', 'f', 'd', 's', 'm', '1'};
  // For the next Opening.
  std::array<char, 16> token{};
  // The ring of the session that the last token opened, or 0.
  int64_t region = 0;
  int64_t bytes = 0;
};
static_assert(sizeof(LinkMessage) == 40);

// `address` is a path, or "@" and an abstract name.
absl::StatusOr<UniqueFd> ListenForLinks(const std::string& address);
absl::StatusOr<UniqueFd> ConnectLink(const std::string& address);

// Never blocks. `region` is a file descriptor, or -1.
absl::Status SendLinkMessage(int link, const LinkMessage& message, int region);
// Waits for a second at most.
absl::StatusOr<LinkMessage> ReceiveLinkMessage(int link, UniqueFd& region);

// Maps a region, with all its pages present. Fails unless it has that many bytes and is sealed
// against shrinking, since touching a page that is gone would end the process.
absl::StatusOr<std::shared_ptr<uint8_t>> MapRegion(int region, size_t bytes);

}  // namespace vmafd
