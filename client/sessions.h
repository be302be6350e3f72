// Lists and cancels the sessions on daemons: the caller's own, or for an administrator all.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "client/remote_options.h"

namespace vmafd {

struct ListedSession {
  // NUMBER@ADDRESS, since each daemon counts its own.
  std::string id;
  std::string name;
  // The operator's name for its owner, or empty.
  std::string principal;
  // The client's address.
  std::string peer;
  Size size;
  int renditions = 0;
  double live_frame_rate = 0;
  // So far.
  int64_t frames = 0;
  double age_seconds = 0;
  double device_seconds = 0;
};

struct SessionList {
  std::vector<ListedSession> sessions;
  // Why some daemon's are missing.
  absl::Status status;
};

// `address` is as for Connect().
SessionList ListSessions(const std::string& address, const RemoteOptions& options = {});

// With one daemon, the number alone will do for `id`.
absl::Status CancelSession(const std::string& address, std::string_view id,
                           const RemoteOptions& options = {});

}  // namespace vmafd
