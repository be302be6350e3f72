// The way into the client library. Connect (remote.h) and OpenInProcess (in_process/in_process.h)
// each give a Client, and the scores are the same.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "client/score_stream.h"
#include "engine/scores/request.h"

namespace vmafd {

// Opens scoring sessions. Thread-safe. A client must outlive its streams.
class Client {
 public:
  virtual ~Client() = default;

  // Returns once the session is accepted. `on_scores` may be null.
  virtual absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                            ScoreCallback on_scores) = 0;
};

}  // namespace vmafd
