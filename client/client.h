// The way into the client library. Connect (remote.h) and OpenInProcess (in_process/in_process.h)
// each give a Client, and the scores are the same.
#pragma once

#include <memory>
#include <span>
#include <utility>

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

  // The codecs that Request::codings may name. An older daemon has none.
  virtual absl::StatusOr<DecodingOffer> Offer() { return DecodingOffer(); }

  // The next two are for a caller that cuts a clip into segments itself, and can read any again.

  // Whether another daemon may take over from one that is lost.
  virtual bool is_fleet() const { return false; }
  // Opens one more session of the clip whose first session had `first`. Unless it `may_wait`, it
  // fails at once where there is no room.
  virtual absl::StatusOr<std::unique_ptr<ScoreStream>> OpenSegment(const Request& request,
                                                                   ScoreCallback on_scores,
                                                                   const Acceptance& /*first*/,
                                                                   bool /*may_wait*/) {
    return Open(request, std::move(on_scores));
  }

  // How many of those frames one daemon keeps. A fleet asks by itself, to choose among its daemons.
  virtual absl::StatusOr<int64_t> CountKept(std::span<const FrameHash> /*hashes*/) { return 0; }
};

}  // namespace vmafd
