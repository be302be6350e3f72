// From a client's opening to a session, with all that the daemon attaches to it.
#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "server/intake.h"
#include "server/score_reactor.h"

namespace vmafd {

struct Opener {
  Principal principal;
  std::string peer;
  std::shared_ptr<SessionSink> sink;
  DecodingListener listener;
  std::stop_token abandoned;
};

struct OpenedSession {
  // The engine's, with what the daemon adds.
  Acceptance acceptance;
  // 0 and null unless the ring is shared.
  int64_t region = 0;
  std::shared_ptr<void> region_in_use;
  std::unique_ptr<Intake> intake;
  // Null unless its scores are exported.
  std::shared_ptr<NamedStream> named;
  // The fields that never change.
  v1::ListSessionsResponse::Session listed;
};

// It can take a while, as Engine::Open can.
absl::StatusOr<OpenedSession> OpenSession(const StreamServices& services,
                                          const v1::Opening& opening, const Opener& opener);

}  // namespace vmafd
