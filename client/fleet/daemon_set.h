// Chooses the daemon for each session.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "client/client.h"
#include "client/fleet/addresses.h"
#include "client/remote_options.h"

namespace vmafd {

// How a fleet finds its daemons and reaches each. Tests put engines of their own process here.
struct Discovery {
  // Called again every few seconds, and whenever no daemon takes a session.
  std::function<absl::StatusOr<std::vector<Endpoint>>()> find;
  std::function<std::unique_ptr<Client>(const Endpoint&)> connect;
};

// A session goes to the daemon that keeps its reference, or else to one that has the fewest of this
// client's, chosen at random so that clients spread too. One that has just failed or refused comes
// last. Thread-safe.
class DaemonSet {
 public:
  using Clock = std::chrono::steady_clock;

  struct Daemon {
    Endpoint endpoint;
    std::unique_ptr<Client> client;
  };

  // An open session, and the daemon that runs it. The set must outlive it.
  struct DaemonSession {
    std::shared_ptr<const Daemon> daemon;
    std::unique_ptr<ScoreStream> stream;
  };

  DaemonSet(Discovery discovery, const RemoteOptions& options);

  // Tries every daemon, and tries again for up to the retry time while any is full or out of reach.
  // `first_acceptance` is null for a clip's first session. A later session must match it.
  absl::StatusOr<DaemonSession> Open(const Request& request, const ScoreCallback& on_scores,
                                     const Acceptance* first_acceptance,
                                     const std::stop_token& stop, bool may_wait = true);
  // That of a daemon that answers, with sessions for all. It waits while all are out of reach.
  absl::StatusOr<DecodingOffer> Offer();
  // Puts the daemon last for a while: as long as `cause` hints, or else longer with each failure.
  void NoteFailure(const Daemon& daemon, const absl::Status& cause);
  // How many daemons the latest lookup found.
  int size();

 private:
  // A daemon, with this client's experience of it.
  struct Member {
    std::shared_ptr<const Daemon> daemon;
    int sessions = 0;
    int failures = 0;
    Clock::time_point avoid_until;
  };

  // Looks the daemons up again if that is due, or with `force`. If a later lookup fails, the known
  // daemons stay.
  absl::Status Refresh(bool force);
  // The best daemon whose address is not in `tried`, or null. The daemon counts one more session
  // for as long as the returned pointer lives.
  std::shared_ptr<const Daemon> ClaimBest(const std::vector<std::string>& tried,
                                          const std::string& keeper = "");
  // The address of the daemon that keeps most of those frames, or empty.
  std::string FindKeeper(std::span<const FrameHash> hashes);
  // Null if a lookup has dropped the daemon since.
  Member* MemberOf(const Daemon& daemon) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Discovery discovery_;
  const std::chrono::milliseconds retry_time_;
  const std::function<void(std::string_view)> on_notice_;
  Mutex mutex_;
  std::vector<Member> members_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point next_lookup_ ABSL_GUARDED_BY(mutex_);
  std::minstd_rand random_ ABSL_GUARDED_BY(mutex_){std::random_device()()};
};

}  // namespace vmafd
