#include "engine/schedule/batch_policy.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace vmafd {
namespace {

// How far a live session may run ahead of its stated rate and still go first.
constexpr auto kLiveBurst = std::chrono::seconds(1);

// These three are in units of the longest batch. How much batch jobs may queue beside a live one:
constexpr double kQueueBesideLive = 2;
// How far a session may get ahead of another that is busy:
constexpr double kLead = 2;
// How far a session may stay behind, and then catch up. An idle one saves up no more than this:
constexpr double kCredit = 8;
// Beside a live session too, one batch may upload while another runs.
constexpr int kBatchesAlwaysQueued = 2;

// A frame is charged its seconds of the device, or this part of its seconds of the link if that is
// more. So jobs that need the device share it equally, whatever the link's speed, and a job that
// needs little but the link gets at most twice the time there.
constexpr double kLinkWeight = 0.5;

// A solo turn lasts for a window of frames, and for this many of the longest batch.
constexpr double kSoloLength = 8;
// Jobs together may fill the device better than one. So turns are this many times their length
// apart, or the smaller number for a job's first, and those of one job at least kSoloInterval.
constexpr double kSoloSpacing = 20;
constexpr double kFirstSoloSpacing = 3;
constexpr auto kSoloInterval = std::chrono::milliseconds(500);

// How long a busy session's client may take to answer its scores with more frames. The device may
// stand idle for that long, where a session that is behind never sends them.
constexpr auto kRefillTime = std::chrono::microseconds(1500);

bool GoesFirst(const SessionAccount& account, TimePoint now) {
  return account.live_frame_rate > 0 && account.next_frame_due <= now + kLiveBurst;
}

// Whether the device limits the session, and not its client or its models.
bool HasBacklog(const SessionAccount& account) {
  return 2 * (account.ready_frames + account.frames_on_device) >= account.window;
}

bool IsBusy(const SessionAccount& account, TimePoint now) {
  return !GoesFirst(account, now) && (HasBacklog(account) || now < account.busy_until);
}

bool HasBatch(const SessionAccount& account, TimePoint now) {
  const bool can_wait = !GoesFirst(account, now) && 2 * account.frames_on_device >= account.window;
  return account.ready_frames >= (can_wait ? account.batch_frames : 1);
}

double ChargeFor(double device_seconds, double link_seconds) {
  return std::max(device_seconds, kLinkWeight * link_seconds);
}

}  // namespace

std::optional<BatchPolicy::Choice> BatchPolicy::Choose(
    std::span<const SessionAccount* const> accounts, TimePoint now) const {
  // Live sessions go in the order in which they are due, and the others in that of their charges.
  const auto rank = [&](const SessionAccount& account) {
    return GoesFirst(account, now) ? std::tuple(0, SecondsBetween(now, account.next_frame_due), 0.0)
                                   : std::tuple(1, StartOf(PrincipalOf(account)), StartOf(account));
  };
  // A turn lapses while its job is not busy, and when another job's begins.
  const auto solo = std::ranges::find_if(accounts, [&](const SessionAccount* account) {
    return account->solo && account->solo->began == solo_began_ && IsBusy(*account, now);
  });
  std::optional<size_t> next;
  bool any_live = false;
  for (size_t i = 0; i < accounts.size(); ++i) {
    const SessionAccount& account = *accounts[i];
    any_live |= account.live_frame_rate > 0;
    if (solo != accounts.end() && *solo != &account && !GoesFirst(account, now)) continue;
    if (HasBatch(account, now) && (!next || rank(account) < rank(*accounts[*next]))) next = i;
  }
  if (!next) return std::nullopt;
  const SessionAccount& account = *accounts[*next];
  if (accounts.size() == 1) return Choice{*next, account.batch_frames};

  if (!GoesFirst(account, now)) {
    const bool too_far_ahead =
        solo == accounts.end() && std::ranges::any_of(accounts, [&](const SessionAccount* other) {
          return IsBusy(*other, now) && IsTooFarAhead(account, *other);
        });
    const bool queue_is_full = any_live && queued_batches_ >= kBatchesAlwaysQueued &&
                               queued_seconds_ >= kQueueBesideLive * batch_seconds_;
    if (too_far_ahead || queue_is_full) return std::nullopt;
  }
  const double frames_in_time = batch_seconds_ / FrameSeconds(account);
  return Choice{*next,
                static_cast<int>(std::clamp<double>(frames_in_time, 1, account.batch_frames))};
}

std::optional<TimePoint> BatchPolicy::NextChange(std::span<const SessionAccount* const> accounts,
                                                 TimePoint now) {
  if (std::ranges::none_of(accounts, &SessionAccount::ready_frames)) return std::nullopt;
  std::optional<TimePoint> next;
  for (const SessionAccount* account : accounts) {
    if (account->busy_until > now)
      next = std::min(account->busy_until, next.value_or(account->busy_until));
  }
  return next;
}

BatchPolicy::Charge BatchPolicy::Submit(SessionAccount& account, int frames, TimePoint now) {
  Charge charge = {frames, frames * FrameSeconds(account), GoesFirst(account, now)};
  account.frames_on_device += frames;
  if (charge.live) {
    // The bound keeps an absurdly low rate from overflowing the clock.
    account.next_frame_due = After(std::max(account.next_frame_due, now),
                                   std::min(frames / account.live_frame_rate, 3600.0));
    return charge;
  }
  PrincipalAccount& principal = PrincipalOf(account);
  const double start = StartOf(account);
  const double principal_start = StartOf(principal);
  account.charged_seconds = start + charge.estimated_seconds;
  principal.charged_seconds = principal_start + charge.estimated_seconds / principal.weight;
  if (account.solo && account.solo->began != solo_began_) account.solo.reset();
  if (WantsSoloTurn(account, now)) account.solo = {solo_began_ = solo_ended_ = now};
  // The others keep their claim to the time that a solo turn takes from them.
  if (!account.solo) {
    principal.latest_start = std::max(principal.latest_start, start);
    latest_start_ = std::max(latest_start_, principal_start);
  }
  charge.timed_alone = account.solo && queued_batches_ == account.queued_batches;
  ++account.queued_batches;
  ++queued_batches_;
  queued_seconds_ += charge.estimated_seconds;
  return charge;
}

void BatchPolicy::Finish(SessionAccount& account, const Charge& charge,
                         std::optional<BatchTimes> times, TimePoint now) {
  if (HasBacklog(account)) account.busy_until = now + kRefillTime;
  account.frames_on_device -= charge.frames;
  if (!IsBusy(account, now)) account.solo.reset();
  std::optional<double> rough_seconds;
  if (times && !account.timed_at) {
    rough_seconds = ChargeFor(times->busy_seconds, times->link_seconds);
    const double measured = *rough_seconds / charge.frames;
    account.frame_seconds = std::lerp(account.frame_seconds.value_or(measured), measured, 0.125);
  }
  if (times && charge.timed_alone && account.solo)
    MeasureSoloTurn(account, charge.frames, *times, now);
  const double seconds = charge.frames * FrameSeconds(account);
  account.used_seconds += seconds;
  if (charge.live) return;
  PrincipalAccount& principal = PrincipalOf(account);
  account.charged_seconds += seconds - charge.estimated_seconds;
  // A running mean long remembers the first, cold batches, for which a principal with many sessions
  // would pay many times over.
  principal.charged_seconds +=
      (rough_seconds.value_or(seconds) - charge.estimated_seconds) / principal.weight;
  --account.queued_batches;
  queued_seconds_ = --queued_batches_ == 0 ? 0 : queued_seconds_ - charge.estimated_seconds;
}

void BatchPolicy::MeasureSoloTurn(SessionAccount& account, int frames, const BatchTimes& times,
                                  TimePoint now) {
  SoloTurn& turn = *account.solo;
  turn.frames += frames;
  turn.device_seconds += times.busy_seconds;
  turn.link_seconds += times.link_seconds;
  solo_ended_ = now;
  if (turn.frames < account.window ||
      SecondsBetween(turn.began, now) < kSoloLength * batch_seconds_)
    return;
  const double measured = ChargeFor(turn.device_seconds, turn.link_seconds) / turn.frames;
  account.frame_seconds = std::lerp(FrameSeconds(account), measured, account.timed_at ? 0.5 : 1);
  account.timed_at = now;
  account.solo.reset();
}

double BatchPolicy::StartOf(const SessionAccount& account) const {
  return std::max(account.charged_seconds,
                  PrincipalOf(account).latest_start - kCredit * batch_seconds_);
}

double BatchPolicy::StartOf(const PrincipalAccount& principal) const {
  return std::max(principal.charged_seconds, latest_start_ - kCredit * batch_seconds_);
}

bool BatchPolicy::IsTooFarAhead(const SessionAccount& account, const SessionAccount& of) const {
  const double lead = account.principal == of.principal
                          ? StartOf(account) - StartOf(of)
                          : StartOf(PrincipalOf(account)) - StartOf(PrincipalOf(of));
  return lead > kLead * batch_seconds_;
}

// A frame of unknown cost is taken to fill a batch.
double BatchPolicy::FrameSeconds(const SessionAccount& account) const {
  return account.frame_seconds.value_or(batch_seconds_);
}

bool BatchPolicy::WantsSoloTurn(const SessionAccount& account, TimePoint now) const {
  // A session's first batch finds its memory cold. Without a rival, nobody needs the cost.
  const bool has_rival = queued_batches_ > account.queued_batches;
  if (account.solo || !account.frame_seconds || !has_rival || !HasBacklog(account)) return false;
  if (account.timed_at && now < *account.timed_at + kSoloInterval) return false;
  const double length =
      std::max(SecondsBetween(solo_began_, solo_ended_), kSoloLength * batch_seconds_);
  return SecondsBetween(solo_ended_, now) >=
         length * (account.timed_at ? kSoloSpacing : kFirstSoloSpacing);
}

}  // namespace vmafd
