#include "client/fleet/daemon_set.h"

#include <algorithm>
#include <future>
#include <optional>
#include <tuple>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "client/fleet/patience.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace): only literals.

constexpr auto kLookupInterval = 5s;
// How long a daemon comes last after a failure. It doubles with each, up to 32 times this.
constexpr auto kFirstBackOff = 2s;
constexpr size_t kMostCausesListed = 4;

// Scores of two sessions may be joined only if the daemons compute and lay them out alike.
absl::Status CheckSameScores(const Acceptance& ours, const Acceptance& theirs) {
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

// Gathers the daemons' failures in one round of attempts into one status.
class Refusals {
 public:
  void Add(const std::string& address, const absl::Status& status) {
    // A daemon that answered says more than one that could not be reached.
    if (most_informative_.ok() ||
        (absl::IsUnavailable(most_informative_) && !absl::IsUnavailable(status)))
      most_informative_ = status;
    if (const auto hint = RetryHint(status)) pause = std::min(*hint, pause.value_or(*hint));
    any_out_of_reach |= IsOutOfReach(status);
    all_out_of_reach &= IsOutOfReach(status);
    const bool named = status.message().find(address) != std::string_view::npos;
    causes_.push_back(absl::StrCat(named ? "" : address + ": ", status.message()));
  }

  absl::Status ToStatus() && {
    if (const size_t count = causes_.size(); count > kMostCausesListed) {
      causes_.resize(kMostCausesListed);
      causes_.push_back(absl::StrCat("and ", count - kMostCausesListed, " more"));
    }
    const absl::Status sum(pause ? absl::StatusCode::kResourceExhausted : most_informative_.code(),
                           absl::StrJoin(causes_, "; "));
    return pause ? WithRetryHint(sum, *pause) : sum;
  }

  // The shortest pause that a full daemon has asked for.
  std::optional<std::chrono::milliseconds> pause;
  bool any_out_of_reach = false;
  bool all_out_of_reach = true;

 private:
  absl::Status most_informative_;
  std::vector<std::string> causes_;
};

}  // namespace

DaemonSet::DaemonSet(Discovery discovery, const RemoteOptions& options)
    : discovery_(std::move(discovery)),
      retry_time_(options.retry_time),
      on_notice_(options.on_notice) {}

absl::StatusOr<DaemonSet::DaemonSession> DaemonSet::Open(const Request& request,
                                                         const ScoreCallback& on_scores,
                                                         const Acceptance* first_acceptance,
                                                         const std::stop_token& stop,
                                                         bool may_wait) {
  // A later session's caller has told of the loss that it makes up for.
  Patience patience(retry_time_ * (may_wait ? 1 : 0),
                    first_acceptance == nullptr ? on_notice_ : nullptr);
  for (bool again = false; !stop.stop_requested(); again = true) {
    Refusals refusals;
    // The name of a Service without a ready pod has no address.
    if (const absl::Status found = Refresh(again); !found.ok()) refusals.Add("", found);
    const std::string keeper = FindKeeper(request.reference_hashes);
    std::vector<std::string> tried;
    while (std::shared_ptr<const Daemon> daemon = ClaimBest(tried, keeper)) {
      absl::StatusOr<std::unique_ptr<ScoreStream>> stream =
          daemon->client->Open(request, on_scores);
      absl::Status status = stream.status();
      if (status.ok() && first_acceptance != nullptr)
        status = CheckSameScores(*first_acceptance, (*stream)->acceptance());
      if (status.ok()) {
        const MutexLock lock(mutex_);
        if (Member* const member = MemberOf(*daemon)) member->failures = 0;
        return DaemonSession{std::move(daemon), *std::move(stream)};
      }
      if (stop.stop_requested() || (first_acceptance == nullptr && absl::IsInvalidArgument(status)))
        return status;
      NoteFailure(*daemon, status);
      refusals.Add(tried.emplace_back(daemon->endpoint.address), status);
    }
    // A first session that one daemon has refused for good would fare no better at the others.
    const bool may_pass =
        refusals.pause ||
        (first_acceptance != nullptr ? refusals.any_out_of_reach : refusals.all_out_of_reach);
    absl::Status failure = std::move(refusals).ToStatus();
    if (!may_pass || !patience.Wait(failure, stop)) return failure;
  }
  return absl::CancelledError("cancelled");
}

absl::StatusOr<DecodingOffer> DaemonSet::Offer() {
  Patience patience(retry_time_, on_notice_);
  for (bool again = false;; again = true) {
    Refusals refusals;
    if (const absl::Status found = Refresh(again); !found.ok()) refusals.Add("", found);
    std::vector<std::string> tried;
    while (const std::shared_ptr<const Daemon> daemon = ClaimBest(tried)) {
      absl::StatusOr<DecodingOffer> offer = daemon->client->Offer();
      refusals.Add(tried.emplace_back(daemon->endpoint.address), offer.status());
      if (!offer.ok()) NoteFailure(*daemon, offer.status());
      // During a rollout, some may be too old for packets.
      if (!offer.ok() || offer->software_codecs.empty()) continue;
      offer->hardware_sessions *= size();
      offer->software_sessions *= size();
      return offer;
    }
    if (!refusals.all_out_of_reach) return DecodingOffer();
    absl::Status failure = std::move(refusals).ToStatus();
    if (!patience.Wait(failure)) return failure;
  }
}

std::string DaemonSet::FindKeeper(std::span<const FrameHash> hashes) {
  std::vector<std::shared_ptr<const Daemon>> asked;
  {
    const MutexLock lock(mutex_);
    if (hashes.empty() || members_.size() < 2) return "";
    for (const Member& member : members_) {
      if (Clock::now() >= member.avoid_until) asked.push_back(member.daemon);
    }
  }
  std::vector<std::future<absl::StatusOr<int64_t>>> answers;
  answers.reserve(asked.size());
  for (const auto& daemon : asked)
    answers.push_back(
        std::async(std::launch::async, &Client::CountKept, daemon->client.get(), hashes));
  std::string keeper;
  // Segments share a few frames of context, which should not draw them all to one daemon.
  int64_t most = std::ssize(hashes) / 2;
  for (size_t i = 0; i < asked.size(); ++i) {
    const absl::StatusOr<int64_t> kept = answers[i].get();
    if (IsOutOfReach(kept.status())) NoteFailure(*asked[i], kept.status());
    if (kept.value_or(0) <= most) continue;
    most = *kept;
    keeper = asked[i]->endpoint.address;
  }
  return keeper;
}

void DaemonSet::NoteFailure(const Daemon& daemon, const absl::Status& cause) {
  const MutexLock lock(mutex_);
  Member* const member = MemberOf(daemon);
  if (member == nullptr) return;
  const std::optional<std::chrono::milliseconds> hint = RetryHint(cause);
  if (!hint) member->failures = std::min(member->failures + 1, 6);
  member->avoid_until =
      Clock::now() + (hint ? *hint : kFirstBackOff * (1 << (member->failures - 1)));
}

int DaemonSet::size() {
  const MutexLock lock(mutex_);
  return static_cast<int>(members_.size());
}

absl::Status DaemonSet::Refresh(bool force) {
  {
    const MutexLock lock(mutex_);
    if (!force && !members_.empty() && Clock::now() < next_lookup_) return absl::OkStatus();
    next_lookup_ = Clock::now() + kLookupInterval;
  }
  const absl::StatusOr<std::vector<Endpoint>> found = discovery_.find();
  const MutexLock lock(mutex_);
  if (!found.ok()) return members_.empty() ? found.status() : absl::OkStatus();
  const auto endpoint_of = [](const Member& member) { return member.daemon->endpoint; };
  std::vector<Member> members;
  for (const Endpoint& endpoint : *found) {
    const auto known = std::ranges::find(members_, endpoint, endpoint_of);
    members.push_back(known != members_.end() ? *known
                                              : Member{std::make_shared<Daemon>(
                                                    endpoint, discovery_.connect(endpoint))});
  }
  members_ = std::move(members);
  return absl::OkStatus();
}

std::shared_ptr<const DaemonSet::Daemon> DaemonSet::ClaimBest(const std::vector<std::string>& tried,
                                                              const std::string& keeper) {
  const MutexLock lock(mutex_);
  if (members_.empty()) return nullptr;
  const auto rank = [&, now = Clock::now()](const Member& member) {
    return std::tuple(std::ranges::count(tried, member.daemon->endpoint.address) > 0,
                      now < member.avoid_until, member.daemon->endpoint.address != keeper,
                      member.sessions);
  };
  std::ranges::shuffle(members_, random_);
  Member& best = *std::ranges::min_element(members_, {}, rank);
  if (std::get<0>(rank(best))) return nullptr;
  ++best.sessions;
  return {best.daemon.get(), [this, daemon = best.daemon](const Daemon*) {
            const MutexLock lock(mutex_);
            if (Member* const member = MemberOf(*daemon)) --member->sessions;
          }};
}

DaemonSet::Member* DaemonSet::MemberOf(const Daemon& daemon) {
  const auto member =
      std::ranges::find(members_, &daemon, [](const Member& known) { return known.daemon.get(); });
  return member == members_.end() ? nullptr : &*member;
}

}  // namespace vmafd
