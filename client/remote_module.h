// How vmafc reaches daemons. Loading gRPC takes longer than scoring a short clip on the CPU, so
// what needs it lies in libvmafd_remote.so, which is loaded at its first use.
#pragma once

#include "absl/status/statusor.h"
#include "client/remote.h"
#include "client/sessions.h"

namespace vmafd {

// This may change in any release: the library serves only the vmafc that it was built with.
struct RemoteModule {
  decltype(&Connect) connect;
  decltype(&ListSessions) list_sessions;
  decltype(&CancelSession) cancel_session;
};

absl::StatusOr<const RemoteModule*> LoadRemoteModule();

}  // namespace vmafd

// What the module exports.
extern "C" const vmafd::RemoteModule kVmafdRemoteModule;
