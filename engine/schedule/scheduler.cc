#include "engine/schedule/scheduler.h"

#include <algorithm>

#include "base/status.h"
#include "engine/schedule/scorer.h"
#include "engine/schedule/session_flow.h"

namespace vmafd {

class Scheduler::Entry final : public ScorePool::Job, public std::enable_shared_from_this<Entry> {
 public:
  Entry(Scheduler& scheduler, int64_t id, std::shared_ptr<SessionResources> resources,
        std::shared_ptr<SessionSink> sink, FrameCost* trial_cost)
      : scheduler(scheduler),
        id(id),
        plan(resources->plan),
        trial_cost(trial_cost),
        flow(plan->input_count(), plan->acceptance.window),
        account{plan->request.live_frame_rate, plan->acceptance.window,
                trial_cost != nullptr ? 1 : plan->batch_frames},
        resources(std::move(resources)),
        sink(std::move(sink)),
        scorer(*plan) {}

  bool TakeTurn(TimePoint deadline) override { return scheduler.TakeTurn(*this, deadline); }

  // Asks for a turn, in which whatever is due is delivered.
  void Wake() { scheduler.score_pool_.Wake(shared_from_this(), goes_first); }

  // Whether a trial's frame shows the cost. The first ones lack history, and so do less work.
  bool ShowsCost(int64_t frame) const { return trial_cost != nullptr && frame >= plan->history; }

  // Scores the batch's frames until the deadline has passed, and at least one. Returns how many.
  absl::StatusOr<int> Score(const SessionFlow::SubmittedBatch& batch, TimePoint deadline,
                            std::vector<FrameScores>& scores) {
    TimePoint now = scheduler.options_.now();
    int64_t frame = batch.frames.first;
    do {
      VMAFD_RETURN_IF_ERROR(scorer.Add(resources->sums_of(frame), batch.renditions, scores));
      const TimePoint began = std::exchange(now, scheduler.options_.now());
      if (trial_cost == nullptr) {
        const TimePoint complete = flow.complete_at(frame);
        scheduler.observer_.OnFrame(SecondsBetween(complete, batch.submitted_at),
                                    SecondsBetween(complete, now));
      } else if (ShowsCost(frame) && !scores.empty()) {
        trial_cost->host_seconds = std::min(trial_cost->host_seconds, SecondsBetween(began, now));
      }
    } while (++frame < batch.frames.end() && now < deadline);
    resources->pictures.ReleaseScored(frame);
    return static_cast<int>(frame - batch.frames.first);
  }

  Scheduler& scheduler;
  const int64_t id;
  const std::shared_ptr<const Plan> plan;
  FrameCost* const trial_cost;

  // The scheduler's mutex guards these.
  SessionFlow flow;
  SessionAccount account;
  std::shared_ptr<PrincipalAccount> principal;
  absl::Status failure;
  // Until the outcome is decided.
  bool open = true;
  // Whether its latest batch went first, as a live session's.
  bool goes_first = false;
  // The renditions whose last scores have been delivered.
  uint32_t ended_renditions = 0;
  // How many sources are telling the client of their ends.
  int announcing = 0;

  // Only the session's turns change these, the first two under the mutex and as the session closes.
  std::shared_ptr<SessionResources> resources;
  std::shared_ptr<SessionSink> sink;
  Scorer scorer;
};

Scheduler::Scheduler(std::unique_ptr<BatchStreams> streams, const Workspace& workspace,
                     Observer& observer, SchedulerOptions options)
    : observer_(observer),
      options_(std::move(options)),
      policy_(options_.batch_time),
      score_pool_(options_.score_threads, options_.now),
      device_queue_(std::move(streams), workspace, options_.hang_time,
                    [this](const absl::Status& cause) { LoseDevice(cause).IgnoreError(); }),
      dispatcher_([this] { Dispatch(); }) {
  if (options_.hang_time.count() > 0) {
    watchdog_ = RunEvery(options_.hang_time / HangDetector::kLooksPerHang,
                         [this] { device_queue_.LookForHang(options_.now()); });
  }
}

Scheduler::~Scheduler() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  work_.NotifyOne();
}

absl::StatusOr<Scheduler::Handle> Scheduler::Add(int64_t id,
                                                 std::shared_ptr<SessionResources> resources,
                                                 std::shared_ptr<SessionSink> sink,
                                                 FrameCost* trial_cost) {
  auto session =
      std::make_shared<Entry>(*this, id, std::move(resources), std::move(sink), trial_cost);
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(lost_);
  std::erase_if(principals_, [this](const auto& known) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return known.second.use_count() == 1 && policy_.CanForget(*known.second);
  });
  const Admission::Reservation& reservation = *session->resources->reservation;
  session->principal =
      principals_.try_emplace(reservation.principal(), std::make_shared<PrincipalAccount>())
          .first->second;
  session->account.principal = session->principal.get();
  if (trial_cost == nullptr) session->principal->weight = reservation.weight();
  sessions_.push_back(session);
  accounts_.push_back(&session->account);
  return session;
}

absl::StatusOr<Placement> Scheduler::Place(const Handle& session, int input, int64_t frame) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session->failure);
  return session->flow.ledger().Place(input, frame);
}

absl::Status Scheduler::Commit(const Handle& session, int input, int64_t frame) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session->failure);
  const int ready_before = session->flow.ready_frames();
  VMAFD_RETURN_IF_ERROR(session->flow.Commit(input, frame, options_.now()));
  if (session->flow.ready_frames() > ready_before && batches_on_device_ < DeviceQueue::kCapacity)
    work_.NotifyOne();
  return absl::OkStatus();
}

absl::Status Scheduler::End(const Handle& session, int input, int64_t frame_count,
                            const std::function<void()>& announce) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session->failure);
  VMAFD_RETURN_IF_ERROR(session->flow.End(input, frame_count, options_.now()));
  if (announce) {
    ++session->announcing;
    {
      const MutexUnlock unlock(mutex_);
      announce();
    }
    --session->announcing;
  }
  // Other inputs' frames may be complete now, and last scores or the outcome may be due.
  work_.NotifyOne();
  session->Wake();
  return absl::OkStatus();
}

void Scheduler::Cancel(const Handle& session, const absl::Status& cause) {
  const MutexLock lock(mutex_);
  if (!session->open) return;
  session->failure.Update(cause);
  // The policy may have been holding others back for this session's frames.
  work_.NotifyOne();
  session->Wake();
}

bool Scheduler::Busy(const Handle& session) {
  const MutexLock lock(mutex_);
  return session->flow.ledger().retired() < session->flow.ledger().complete();
}

double Scheduler::UsedSeconds(const Handle& session) {
  const MutexLock lock(mutex_);
  return session->account.used_seconds;
}

double Scheduler::WaitingSeconds() {
  const MutexLock lock(mutex_);
  double seconds = 0;
  for (const Handle& session : sessions_) {
    const int frames = session->flow.ready_frames() + session->account.frames_on_device;
    seconds += frames * session->account.frame_seconds.value_or(0);
  }
  return seconds;
}

absl::Status Scheduler::LoseDevice(const absl::Status& cause) {
  // Every caller waits here, so the observer has heard before any session has.
  std::call_once(loss_, [&] {
    const absl::Status lost =
        absl::UnavailableError(absl::StrCat("the device failed: ", cause.message()));
    observer_.OnDeviceLost(lost);
    const MutexLock lock(mutex_);
    lost_ = lost;
    for (const Handle& session : sessions_) {
      session->failure.Update(lost_);
      abandoned_.emplace_back(session, session->resources);
      session->Wake();
    }
  });
  const MutexLock lock(mutex_);
  return lost_;
}

void Scheduler::Dispatch() {
  const MutexLock lock(mutex_);
  while (!stopping_ || !sessions_.empty()) {
    const TimePoint now = options_.now();
    if (const std::optional<BatchPolicy::Choice> choice = Choose(now)) {
      Submit(*choice);
    } else if (const std::optional<TimePoint> next = BatchPolicy::NextChange(accounts_, now)) {
      work_.WaitUntil(mutex_, RealTime() + (*next - now));
    } else {
      work_.Wait(mutex_);
    }
  }
}

std::optional<BatchPolicy::Choice> Scheduler::Choose(TimePoint now) {
  if (batches_on_device_ == DeviceQueue::kCapacity) return std::nullopt;
  for (const Handle& session : sessions_)
    session->account.ready_frames = session->failure.ok() ? session->flow.ready_frames() : 0;
  return policy_.Choose(accounts_, now);
}

void Scheduler::Submit(const BatchPolicy::Choice& choice) {
  const Handle session = sessions_[choice.session];
  const bool trial = session->trial_cost != nullptr;
  const TimePoint now = options_.now();
  SessionFlow::SubmittedBatch& batch = session->flow.Submit(choice.most_frames, now);
  batch.charge = policy_.Submit(session->account, batch.frames.count, now);
  session->goes_first = batch.charge.live;
  ++batches_on_device_;
  const BatchOrder order = {.session_id = session->id,
                            .resources = session->resources.get(),
                            .frames = batch.frames,
                            .renditions = batch.renditions,
                            .trial = trial};
  // The scheduler keeps a session while it has a batch on the device.
  const auto on_finished = [&entry = *session, &batch](const absl::StatusOr<BatchTimes>& times) {
    Scheduler& self = entry.scheduler;
    const MutexLock lock(self.mutex_);
    batch.finished = true;
    entry.failure.Update(times.status());
    self.policy_.Finish(entry.account, batch.charge,
                        times.ok() ? std::optional(*times) : std::nullopt, self.options_.now());
    if (times.ok() && entry.open && entry.ShowsCost(batch.frames.first)) {
      FrameCost& cost = *entry.trial_cost;
      cost.device_seconds = std::min(cost.device_seconds, times->elapsed_seconds);
      cost.link_seconds = std::min(cost.link_seconds, times->link_seconds);
    }
    --self.batches_on_device_;
    self.work_.NotifyOne();
    entry.Wake();
  };
  absl::Status status;
  {
    const MutexUnlock unlock(mutex_);
    status = device_queue_.Submit(order, on_finished);
  }
  // At once, since later frames would read a history that was never staged.
  if (session->open) session->failure.Update(status);
}

bool Scheduler::TakeTurn(Entry& session, TimePoint deadline) {
  const MutexLock lock(mutex_);
  if (!session.open) return false;
  if (session.failure.ok() && DeliverScores(session, deadline)) return true;
  DeliverOutcomeIfDue(session);
  return false;
}

// Scores frames of the oldest batch if it has finished, or else the last frames of renditions that
// have ended. Returns whether there was either.
bool Scheduler::DeliverScores(Entry& session, TimePoint deadline) {
  SessionFlow& flow = session.flow;
  std::vector<FrameScores> scores;
  if (const SessionFlow::SubmittedBatch* batch = flow.NextToScore()) {
    absl::StatusOr<int> scored;
    {
      const MutexUnlock unlock(mutex_);
      scored = session.Score(*batch, deadline, scores);
    }
    session.failure.Update(scored.status());
    if (scored.ok()) flow.Scored(*scored);
    // The policy may have been holding others back for this session's frames.
    if (!scored.ok()) work_.NotifyOne();
  } else {
    const uint32_t ended = flow.RenditionsEndedBy(flow.ledger().retired());
    const uint32_t ending = ended & ~std::exchange(session.ended_renditions, ended);
    if (ending == 0) return false;
    const MutexUnlock unlock(mutex_);
    for (int rendition = 0; ending >> rendition != 0; ++rendition) {
      if ((ending >> rendition & 1) != 0) session.scorer.End(rendition, scores);
    }
  }
  const int64_t window_end = flow.ledger().window_end();
  const MutexUnlock unlock(mutex_);
  session.resources->pictures.AnnounceRoom(window_end);
  session.sink->OnProgress(scores, window_end);
  return true;
}

void Scheduler::DeliverOutcomeIfDue(Entry& session) {
  const bool due = session.failure.ok() ? session.flow.all_scored() && session.announcing == 0
                                        : session.account.frames_on_device == 0 || !lost_.ok();
  if (!due) return;
  session.open = false;
  std::erase(accounts_, &session.account);
  std::erase(sessions_, session.shared_from_this());
  work_.NotifyOne();
  const absl::StatusOr<Summary> outcome =
      session.failure.ok() ? absl::StatusOr<Summary>(session.scorer.Summarise()) : session.failure;
  std::shared_ptr<SessionResources> resources = std::move(session.resources);
  std::shared_ptr<SessionSink> sink = std::move(session.sink);
  const MutexUnlock unlock(mutex_);
  resources.reset();
  sink->OnDone(outcome);
  sink.reset();
}

}  // namespace vmafd
