// Chooses the daemon for each session.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <stop_token>
#include <vector>

#include "client/client.h"
#include "client/fleet/addresses.h"

namespace vmafd {

struct Discovery {
  // Is asked again every few seconds, and whenever no daemon takes a session.
  std::function<absl::StatusOr<std::vector<Endpoint>>()> find;
  std::function<std::unique_ptr<Client>(const Endpoint&)> connect;
};

// A session goes to a daemon that has the fewest of this client's, chosen at random so that clients
// spread too. One that has just failed or refused comes last. Thread-safe.
class DaemonSet {
 public:
  using Clock = std::chrono::steady_clock;

  struct Daemon {
    Endpoint endpoint;
    std::unique_ptr<Client> client;
    // The set's mutex guards these.
    int sessions = 0;
    int failures = 0;
    Clock::time_point rests_until;
  };

  // A session on one daemon. The set outlives it.
  struct Leg {
    std::shared_ptr<Daemon> daemon;
    std::unique_ptr<ScoreStream> stream;
  };

  DaemonSet(Discovery discovery, std::chrono::milliseconds retry_time);

  // Tries every daemon, and again while any is full. `like` is null for a clip's first session.
  // For a later one it is the first's acceptance, which the daemon's must match, and then daemons
  // that cannot be reached are waited for too.
  absl::StatusOr<Leg> Open(const Request& request, const ScoreCallback& on_scores,
                           const Acceptance* like, const std::stop_token& stop);
  void NoteFailure(Daemon& daemon, const absl::Status& cause);
  int size();

 private:
  absl::Status Refresh(bool even_if_fresh);
  // Counts a session on the best that is not in `tried`, until the result goes. Null if none is
  // left.
  std::shared_ptr<Daemon> Take(const std::vector<std::string>& tried);

  const Discovery discovery_;
  const std::chrono::milliseconds retry_time_;
  // Guards the rest.
  std::mutex mutex_;
  std::vector<std::shared_ptr<Daemon>> daemons_;
  Clock::time_point fresh_until_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace vmafd
