#include "client/shared_link.h"

#include "base/status.h"
#include "proto/shared_memory.h"

namespace vmafd {

absl::StatusOr<SharedLink> SharedLink::Connect(const std::string& address) {
  SharedLink link;
  VMAFD_ASSIGN_OR_RETURN(link.socket_, ConnectLink(address));
  VMAFD_RETURN_IF_ERROR(link.Receive(0, 0).status());
  return link;
}

absl::StatusOr<std::shared_ptr<uint8_t>> SharedLink::Receive(int64_t region, size_t bytes) {
  UniqueFd file;
  VMAFD_ASSIGN_OR_RETURN(const LinkMessage message, ReceiveLinkMessage(socket_.get(), file));
  token_.assign(message.token.begin(), message.token.end());
  if (message.region != region)
    return absl::InternalError("the daemon lent another region than it named");
  if (region != region_) {
    ring_.reset();
    region_ = region;
    bytes_ = message.bytes;
    if (region != 0) {
      VMAFD_ASSIGN_OR_RETURN(ring_, MapRegion(file.get(), bytes_));
    }
  }
  if (region != 0 && bytes_ < bytes) return absl::InternalError("the daemon's region is too small");
  return ring_;
}

}  // namespace vmafd
