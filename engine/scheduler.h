// Decides whose frames go to the device next, and carries finished batches to their sessions.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/frame_ledger.h"
#include "engine/engine.h"
#include "engine/pipeline.h"
#include "engine/plan.h"
#include "engine/scorer.h"

namespace vmafd {

struct FrameCost {
  double device_seconds = INFINITY;
  double link_seconds = INFINITY;
};

// All that changes here is the scheduler's to guard.
//
// A slot is free once its frame is retired, and frames retire in order, after their batch's event.
// That event follows the upload, so the host slot is free. The device ring is longer by the
// history, so the device slot that the next frame takes has had its last reader too.
struct SessionState {
  using Clock = std::chrono::steady_clock;
  struct InFlight {
    BatchOrder order;
    Clock::time_point submitted;
    bool done = false;
  };

  SessionState(int64_t id, std::unique_ptr<const Plan> plan,
               std::shared_ptr<const SessionMemory> memory, std::shared_ptr<SessionSink> sink);

  const int64_t id;
  const std::unique_ptr<const Plan> plan;
  std::shared_ptr<const SessionMemory> memory;
  std::shared_ptr<SessionSink> sink;
  std::unique_ptr<Admission::Seat> seat;
  // Set for a session that only times its frames: the least so far.
  std::optional<FrameCost> trial_cost;
  FrameLedger ledger;
  // For each slot, when its frame became complete.
  std::vector<Clock::time_point> complete_at;
  int64_t submitted = 0;
  std::deque<InFlight> in_flight;
  // The renditions whose last scores are out.
  uint32_t flushed = 0;
  // The pixels served, on a clock that all sessions share.
  int64_t served = 0;
  // When a live session, at its stated rate, is due for its next frame.
  Clock::time_point next_due;
  absl::Status failure;
  // From admission until the outcome is decided.
  bool open = false;
  // The thread that sets this has the scorer and the sink to itself.
  bool settling = false;
  Scorer scorer;
};

// One thread submits, one for each stream waits, and one looks out for a hung device. Thread-safe.
class Scheduler {
 public:
  using State = std::shared_ptr<SessionState>;

  Scheduler(std::unique_ptr<Pipeline> pipeline, Observer& observer,
            std::chrono::duration<double> hang_time);
  // Every session must have ended or been cancelled. Waits for their outcomes.
  ~Scheduler();

  absl::Status Admit(const State& session);
  absl::StatusOr<Placement> Place(const SessionState& session, int input, int64_t frame);
  absl::Status Commit(SessionState& session, int input, int64_t frame);
  absl::Status End(const State& session, int input, int64_t frame_count);
  void Cancel(const State& session, const absl::Status& cause);
  bool Busy(const SessionState& session);
  // Fails every session, and returns their status.
  absl::Status Lose(const absl::Status& cause);

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Ticket {
    State session;
    SessionState::InFlight* batch = nullptr;
  };
  struct Lane {
    // The tickets that the stream has, oldest first.
    std::deque<int> submitted;
    std::condition_variable changed;
  };

  void Dispatch();
  void Collect(int stream);
  void Watch(std::chrono::duration<double> hang_time);
  // The rest need the mutex. Those that take the lock release it for a while.
  void NoteComplete(SessionState& session, int64_t before);
  int FreeTicket() const;
  const State* NextSession() const;
  void Submit(Lock& lock, int ticket, State session);
  void Settle(Lock& lock, const State& session);
  bool Retire(Lock& lock, SessionState& session);
  void LoseDevice(Lock& lock, const absl::Status& cause);

  Observer& observer_;
  // Guards everything below, and every SessionState.
  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable ended_;
  std::vector<State> sessions_;
  // Sessions whose outcome or last scores may be due although no batch will finish.
  std::deque<State> unsettled_;
  std::array<Ticket, Pipeline::kTickets> tickets_;
  std::array<Lane, kStreams> lanes_;
  int last_ticket_ = 0;
  int64_t served_ = 0;
  absl::Status lost_;
  // What a lost device may still be using. It goes after the streams.
  std::vector<std::shared_ptr<const SessionMemory>> abandoned_;
  bool stopping_ = false;
  bool stopped_ = false;
  const std::unique_ptr<Pipeline> pipeline_;
  std::vector<std::jthread> threads_;
};

}  // namespace vmafd
