#include "engine/scheduler.h"

#include <algorithm>

#include "base/status.h"

namespace vmafd {
namespace {

using Clock = SessionState::Clock;

// How far a live session may run ahead of its stated rate and still go first.
constexpr auto kLiveBurst = std::chrono::seconds(1);

double Seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

bool GoesFirst(const SessionState& session, Clock::time_point now) {
  return session.plan->request.live_frame_rate > 0 && session.next_due <= now + kLiveBurst;
}

// Whatever is complete, up to a full batch. A frame never waits for others to join it.
BatchOrder NextBatch(const SessionState& session) {
  const Plan& plan = *session.plan;
  const int window = plan.acceptance.window;
  const int64_t first = session.submitted;
  const int64_t most = std::min<int64_t>(
      {session.ledger.complete() - first, plan.batch_frames, window - first % window});
  BatchOrder order{session.id, &plan, session.memory.get(),
                   first,      1,     session.ledger.renditions_at(first)};
  order.trial = session.trial_cost.has_value();
  while (!order.trial && order.frames < most &&
         session.ledger.renditions_at(first + order.frames) == order.renditions) {
    ++order.frames;
  }
  return order;
}

void Note(const Pipeline::Result& result, const SessionState::InFlight& batch,
          SessionState& session) {
  session.failure.Update(result.failure);
  if (!session.trial_cost || batch.order.first < session.plan->history) return;
  FrameCost& cost = *session.trial_cost;
  cost = {std::min(cost.device_seconds, result.report.busy_seconds),
          std::min(cost.link_seconds, result.report.link_seconds)};
}

}  // namespace

SessionState::SessionState(int64_t id, std::unique_ptr<const Plan> plan,
                           std::shared_ptr<const SessionMemory> memory,
                           std::shared_ptr<SessionSink> sink)
    : id(id),
      plan(std::move(plan)),
      memory(std::move(memory)),
      sink(std::move(sink)),
      ledger(static_cast<int>(this->plan->acceptance.inputs.size()), this->plan->acceptance.window),
      complete_at(this->plan->acceptance.window),
      scorer(*this->plan) {}

Scheduler::Scheduler(std::unique_ptr<Pipeline> pipeline, Observer& observer,
                     std::chrono::duration<double> hang_time)
    : observer_(observer), pipeline_(std::move(pipeline)) {
  threads_.emplace_back([this] { Dispatch(); });
  for (int stream = 0; stream < kStreams; ++stream)
    threads_.emplace_back([this, stream] { Collect(stream); });
  if (hang_time.count() > 0) threads_.emplace_back([this, hang_time] { Watch(hang_time); });
}

Scheduler::~Scheduler() {
  const Lock lock(mutex_);
  stopping_ = true;
  work_.notify_one();
}

absl::Status Scheduler::Admit(const State& session) {
  const Lock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(lost_);
  session->open = true;
  sessions_.push_back(session);
  return absl::OkStatus();
}

absl::StatusOr<Placement> Scheduler::Place(const SessionState& session, int input, int64_t frame) {
  const Lock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session.failure);
  return session.ledger.Place(input, frame);
}

absl::Status Scheduler::Commit(SessionState& session, int input, int64_t frame) {
  const Lock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session.failure);
  const int64_t before = session.ledger.complete();
  VMAFD_RETURN_IF_ERROR(session.ledger.Commit(input, frame));
  NoteComplete(session, before);
  return absl::OkStatus();
}

absl::Status Scheduler::End(const State& session, int input, int64_t frame_count) {
  const Lock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(session->failure);
  const int64_t before = session->ledger.complete();
  VMAFD_RETURN_IF_ERROR(session->ledger.End(input, frame_count));
  NoteComplete(*session, before);
  unsettled_.push_back(session);
  work_.notify_one();
  return absl::OkStatus();
}

void Scheduler::Cancel(const State& session, const absl::Status& cause) {
  const Lock lock(mutex_);
  if (!session->open) return;
  session->failure.Update(cause);
  unsettled_.push_back(session);
  work_.notify_one();
}

bool Scheduler::Busy(const SessionState& session) {
  const Lock lock(mutex_);
  return session.ledger.retired() < session.ledger.complete();
}

absl::Status Scheduler::Lose(const absl::Status& cause) {
  Lock lock(mutex_);
  LoseDevice(lock, cause);
  return lost_;
}

void Scheduler::NoteComplete(SessionState& session, int64_t before) {
  if (session.ledger.complete() == before) return;
  const Clock::time_point now = Clock::now();
  for (int64_t frame = before; frame < session.ledger.complete(); ++frame) {
    session.complete_at[frame % session.complete_at.size()] = now;
  }
  if (FreeTicket() >= 0) work_.notify_one();
}

// An idle stream if there is one, and else one that has room. Streams take turns.
int Scheduler::FreeTicket() const {
  int found = -1;
  for (int step = 1; step <= Pipeline::kTickets; ++step) {
    const int ticket = (last_ticket_ + step) % Pipeline::kTickets;
    if (tickets_[ticket].session != nullptr) continue;
    if (lanes_[ticket % kStreams].submitted.empty()) return ticket;
    if (found < 0) found = ticket;
  }
  return found;
}

// Live sessions within their rate, and then fair queueing by pixels. Any session that keeps up with
// its input is behind all the busy ones on the shared clock, so it waits only for the batches
// already in flight.
const Scheduler::State* Scheduler::NextSession() const {
  const Clock::time_point now = Clock::now();
  const auto rank = [now](const State& session) {
    return std::pair(!GoesFirst(*session, now), session->served);
  };
  const State* next = nullptr;
  for (const State& session : sessions_) {
    if (!session->failure.ok() || session->submitted == session->ledger.complete()) continue;
    if (next == nullptr || rank(session) < rank(*next)) next = &session;
  }
  return next;
}

void Scheduler::Dispatch() {
  Lock lock(mutex_);
  while (!stopping_ || !sessions_.empty()) {
    if (!unsettled_.empty()) {
      const State session = std::move(unsettled_.front());
      unsettled_.pop_front();
      Settle(lock, session);
      continue;
    }
    const int ticket = FreeTicket();
    if (const State* session = ticket < 0 ? nullptr : NextSession()) {
      Submit(lock, ticket, *session);
    } else {
      work_.wait(lock);
    }
  }
  stopped_ = true;
  ended_.notify_one();
  for (Lane& lane : lanes_) lane.changed.notify_one();
}

void Scheduler::Submit(Lock& lock, int ticket, State session) {
  const BatchOrder order = NextBatch(*session);
  session->submitted += order.frames;
  if (const Clock::time_point now = Clock::now(); GoesFirst(*session, now)) {
    const std::chrono::duration<double> length(
        std::min(order.frames / session->plan->request.live_frame_rate, 3600.0));
    session->next_due =
        std::max(session->next_due, now) + std::chrono::duration_cast<Clock::duration>(length);
  } else {
    served_ = std::max(served_, session->served);
    session->served = served_ + order.pixels();
  }
  SessionState::InFlight& batch = session->in_flight.emplace_back(order, Clock::now());
  tickets_[ticket] = {std::move(session), &batch};
  last_ticket_ = ticket;
  lock.unlock();
  const absl::Status status = pipeline_->Submit(ticket, order);
  lock.lock();
  if (!status.ok()) LoseDevice(lock, status);
  Lane& lane = lanes_[ticket % kStreams];
  lane.submitted.push_back(ticket);
  lane.changed.notify_one();
}

void Scheduler::Collect(int stream) {
  Lane& lane = lanes_[stream];
  Lock lock(mutex_);
  while (true) {
    lane.changed.wait(lock, [&] { return stopped_ || !lane.submitted.empty(); });
    if (lane.submitted.empty()) return;
    const int ticket = lane.submitted.front();
    if (lost_.ok()) {
      lock.unlock();
      const absl::StatusOr<Pipeline::Result> result = pipeline_->Await(ticket);
      lock.lock();
      if (result.ok()) {
        Note(*result, *tickets_[ticket].batch, *tickets_[ticket].session);
      } else {
        LoseDevice(lock, result.status());
      }
    }
    lane.submitted.pop_front();
    const Ticket finished = std::exchange(tickets_[ticket], {});
    finished.batch->done = true;
    work_.notify_one();
    Settle(lock, finished.session);
  }
}

void Scheduler::Watch(std::chrono::duration<double> hang_time) {
  Lock lock(mutex_);
  while (!ended_.wait_for(lock, hang_time / 8, [this] { return stopped_; })) {
    const auto hung = [&](const Ticket& ticket) {
      return ticket.batch != nullptr && Clock::now() - ticket.batch->submitted > hang_time;
    };
    if (std::ranges::any_of(tickets_, hung))
      LoseDevice(lock, absl::UnavailableError(
                           absl::StrCat("a batch has not finished in ", hang_time.count(), " s")));
  }
}

// Gives the session all that is due to it: scores, room in the window, and at last its outcome.
void Scheduler::Settle(Lock& lock, const State& session) {
  if (session->settling || !session->open) return;
  session->settling = true;
  while (Retire(lock, *session)) {
  }
  session->settling = false;
  const FrameLedger& ledger = session->ledger;
  const bool whole = ledger.all_ended() && ledger.retired() == ledger.needed(0);
  if ((!session->in_flight.empty() && lost_.ok()) || (session->failure.ok() && !whole)) return;

  session->open = false;
  const absl::StatusOr<Summary> outcome = session->failure.ok()
                                              ? absl::StatusOr<Summary>(session->scorer.Summarise())
                                              : session->failure;
  std::shared_ptr<const SessionMemory> memory = std::move(session->memory);
  std::shared_ptr<SessionSink> sink = std::move(session->sink);
  session->seat.reset();
  lock.unlock();
  memory.reset();
  sink->OnDone(outcome);
  sink.reset();
  lock.lock();
  std::erase(sessions_, session);
  if (stopping_) work_.notify_one();
}

// Scores the oldest batch if it is done, and the last frames of renditions that have ended. Returns
// whether there was either.
bool Scheduler::Retire(Lock& lock, SessionState& session) {
  const Plan& plan = *session.plan;
  SessionState::InFlight batch{};
  if (!session.in_flight.empty() && session.in_flight.front().done) {
    batch = session.in_flight.front();
    session.in_flight.pop_front();
  }
  if (!session.failure.ok()) return batch.done;
  const int64_t first = session.ledger.retired();
  const int64_t end = first + batch.order.frames;
  uint32_t ending = 0;
  for (int r = 0; r < std::ssize(plan.acceptance.renditions); ++r) {
    if (session.ledger.needed(r + 1) <= end) ending |= 1u << r & ~session.flushed;
  }
  if (!batch.done && ending == 0) return false;
  session.flushed |= ending;

  lock.unlock();
  std::vector<FrameScores> scores;
  absl::Status status;
  for (int64_t frame = first; frame < end && status.ok(); ++frame) {
    const size_t slot = frame % plan.acceptance.window;
    status = session.scorer.Add(session.memory->host_sums.get() + slot * plan.sums_bytes,
                                batch.order.renditions, scores);
    if (session.memory->in_place() && frame >= plan.history)
      session.memory->loans->Return(frame - plan.history);
    if (batch.order.trial) continue;
    observer_.OnFrame(Seconds(batch.submitted - session.complete_at[slot]),
                      Seconds(Clock::now() - session.complete_at[slot]));
  }
  for (int r = 0; ending >> r != 0 && status.ok(); ++r) {
    if ((ending >> r & 1) != 0) session.scorer.End(r, scores);
  }
  lock.lock();
  session.failure.Update(status);
  if (status.ok()) session.ledger.Retire(end);
  const int64_t window_end = session.ledger.window_end();
  lock.unlock();
  session.sink->OnProgress(scores, window_end);
  lock.lock();
  return true;
}

void Scheduler::LoseDevice(Lock& lock, const absl::Status& cause) {
  if (!lost_.ok()) return;
  lost_ = absl::UnavailableError(absl::StrCat("the device failed: ", cause.message()));
  for (const State& session : sessions_) {
    session->failure.Update(lost_);
    abandoned_.push_back(session->memory);
  }
  const absl::Status lost = lost_;
  lock.unlock();
  observer_.OnDeviceLost(lost);
  lock.lock();
  // The other threads may be stuck in the driver.
  for (const State& session : std::vector(sessions_)) Settle(lock, session);
}

}  // namespace vmafd
