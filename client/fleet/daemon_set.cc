#include "client/fleet/daemon_set.h"

#include <algorithm>
#include <condition_variable>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace): only literals.

constexpr auto kFreshTime = 5s;
constexpr auto kPause = 500ms;
// How long a daemon comes last after a failure. It doubles with each, up to 32 times this.
constexpr auto kFirstRest = 2s;
constexpr size_t kMostCausesTold = 4;

absl::Status CheckAlike(const Acceptance& ours, const Acceptance& theirs) {
  if (theirs.fingerprint == ours.fingerprint && theirs.context_before <= ours.context_before &&
      theirs.context_after <= ours.context_after &&
      std::ranges::equal(ours.inputs, theirs.inputs, {}, &InputTerms::frame_bytes,
                         &InputTerms::frame_bytes) &&
      std::ranges::equal(
          ours.renditions, theirs.renditions, [](const RenditionTerms& a, const RenditionTerms& b) {
            return a.columns == b.columns && a.aggregates.size() == b.aggregates.size();
          })) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("its release, maths library or models differ from the first daemon's, so its "
                   "scores could too: the fingerprints are ",
                   theirs.fingerprint, " and ", ours.fingerprint));
}

// What the daemons said to one round of attempts.
class Refusals {
 public:
  void Add(const std::string& address, const absl::Status& status) {
    // A daemon that answered says more than one that could not be reached.
    if (telling_.ok() || (absl::IsUnavailable(telling_) && !absl::IsUnavailable(status)))
      telling_ = status;
    if (const auto hint = RetryHint(status)) pause = std::min(*hint, pause.value_or(*hint));
    unreachable |= absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
    const bool named = status.message().find(address) != std::string_view::npos;
    causes_.push_back(absl::StrCat(named ? "" : address + ": ", status.message()));
  }

  absl::Status Sum() && {
    if (const size_t count = causes_.size(); count > kMostCausesTold) {
      causes_.resize(kMostCausesTold);
      causes_.push_back(absl::StrCat("and ", count - kMostCausesTold, " more"));
    }
    const absl::Status sum(pause ? absl::StatusCode::kResourceExhausted : telling_.code(),
                           absl::StrJoin(causes_, "; "));
    return pause ? WithRetryHint(sum, *pause) : sum;
  }

  // The shortest that a full daemon has asked for.
  std::optional<std::chrono::milliseconds> pause;
  bool unreachable = false;

 private:
  absl::Status telling_;
  std::vector<std::string> causes_;
};

void Sleep(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

}  // namespace

DaemonSet::DaemonSet(Discovery discovery, std::chrono::milliseconds retry_time)
    : discovery_(std::move(discovery)), retry_time_(retry_time) {}

absl::StatusOr<DaemonSet::Leg> DaemonSet::Open(const Request& request,
                                               const ScoreCallback& on_scores,
                                               const Acceptance* like,
                                               const std::stop_token& stop) {
  const Clock::time_point deadline = Clock::now() + retry_time_;
  for (bool again = false; !stop.stop_requested(); again = true) {
    VMAFD_RETURN_IF_ERROR(Refresh(again));
    Refusals refusals;
    std::vector<std::string> tried;
    while (std::shared_ptr<Daemon> daemon = Take(tried)) {
      absl::StatusOr<std::unique_ptr<ScoreStream>> stream =
          daemon->client->Open(request, on_scores);
      absl::Status status = stream.status();
      if (status.ok() && like != nullptr) status = CheckAlike(*like, (*stream)->acceptance());
      if (status.ok()) {
        const std::lock_guard lock(mutex_);
        daemon->failures = 0;
        return Leg{std::move(daemon), *std::move(stream)};
      }
      if (stop.stop_requested() || (like == nullptr && absl::IsInvalidArgument(status)))
        return status;
      NoteFailure(*daemon, status);
      refusals.Add(tried.emplace_back(daemon->endpoint.address), status);
    }
    // Clients that were refused together should not come back together.
    const auto pause = refusals.pause.value_or(kPause) * (100 + std::random_device()() % 100) / 100;
    if (!(refusals.pause || (refusals.unreachable && like != nullptr)) ||
        Clock::now() + pause > deadline) {
      return std::move(refusals).Sum();
    }
    Sleep(pause, stop);
  }
  return absl::CancelledError("cancelled");
}

void DaemonSet::NoteFailure(Daemon& daemon, const absl::Status& cause) {
  const std::lock_guard lock(mutex_);
  const std::optional<std::chrono::milliseconds> hint = RetryHint(cause);
  if (!hint) daemon.failures = std::min(daemon.failures + 1, 6);
  daemon.rests_until = Clock::now() + (hint ? *hint : kFirstRest * (1 << (daemon.failures - 1)));
}

int DaemonSet::size() {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(daemons_.size());
}

// If a later lookup fails, the daemons that are known stay.
absl::Status DaemonSet::Refresh(bool even_if_fresh) {
  std::unique_lock lock(mutex_);
  if (!even_if_fresh && !daemons_.empty() && Clock::now() < fresh_until_) return absl::OkStatus();
  fresh_until_ = Clock::now() + kFreshTime;
  lock.unlock();
  const absl::StatusOr<std::vector<Endpoint>> found = discovery_.find();
  lock.lock();
  if (!found.ok()) return daemons_.empty() ? found.status() : absl::OkStatus();
  const auto endpoint_of = [](const std::shared_ptr<Daemon>& daemon) { return daemon->endpoint; };
  std::vector<std::shared_ptr<Daemon>> daemons;
  for (const Endpoint& endpoint : *found) {
    const auto known = std::ranges::find(daemons_, endpoint, endpoint_of);
    daemons.push_back(known != daemons_.end()
                          ? *known
                          : std::make_shared<Daemon>(endpoint, discovery_.connect(endpoint)));
  }
  daemons_ = std::move(daemons);
  return absl::OkStatus();
}

std::shared_ptr<DaemonSet::Daemon> DaemonSet::Take(const std::vector<std::string>& tried) {
  const std::lock_guard lock(mutex_);
  const auto rank = [&, now = Clock::now()](const std::shared_ptr<Daemon>& daemon) {
    return std::tuple(std::ranges::count(tried, daemon->endpoint.address) > 0,
                      now < daemon->rests_until, daemon->sessions);
  };
  std::ranges::shuffle(daemons_, random_);
  const std::shared_ptr<Daemon> best = std::ranges::min(daemons_, {}, rank);
  if (std::get<0>(rank(best))) return nullptr;
  ++best->sessions;
  return {best.get(), [this, best](Daemon*) {
            const std::lock_guard lock(mutex_);
            --best->sessions;
          }};
}

}  // namespace vmafd
