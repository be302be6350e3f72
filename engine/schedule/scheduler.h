// Carries the open sessions' frames from their arrival to their scores. It only joins these parts:
//
//   SessionFlow --ready frames--> BatchPolicy --> DeviceQueue --finished--> ScorePool --> sink
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/frame_ledger.h"
#include "base/mutex.h"
#include "engine/observer.h"
#include "engine/schedule/batch_policy.h"
#include "engine/schedule/clock.h"
#include "engine/schedule/device_queue.h"
#include "engine/schedule/score_pool.h"
#include "engine/schedule/session_resources.h"
#include "engine/schedule/session_sink.h"

namespace vmafd {

// The seconds that one frame of a session takes of each resource.
struct FrameCost {
  double device_seconds = INFINITY;
  double link_seconds = INFINITY;
  double host_seconds = INFINITY;
};

struct SchedulerOptions {
  // See BatchPolicy.
  Seconds batch_time;
  // See DeviceQueue. 0 for no limit.
  Seconds hang_time;
  // See ScorePool.
  int score_threads;
  TimeSource now;
};

// Thread-safe, and no call waits for the device.
class Scheduler {
 public:
  // The scheduler's record of one session.
  class Entry;
  using Handle = std::shared_ptr<Entry>;

  Scheduler(std::unique_ptr<BatchStreams> streams, const Workspace& workspace, Observer& observer,
            SchedulerOptions options);
  // Every session must have ended or been cancelled. Waits for their outcomes.
  ~Scheduler();

  // Fails if the device is lost; the sink then gets no call. The scheduler lets go of the resources
  // before the sink gets its outcome.
  //
  // With `trial_cost`, the frames are made up: each runs alone, the observer hears of none, and
  // the least that one has cost is in *trial_cost when the sink gets its outcome.
  absl::StatusOr<Handle> Add(int64_t id, std::shared_ptr<SessionResources> resources,
                             std::shared_ptr<SessionSink> sink, FrameCost* trial_cost = nullptr);

  // See Session.
  absl::StatusOr<Placement> Place(const Handle& session, int input, int64_t frame);
  absl::Status Commit(const Handle& session, int input, int64_t frame);
  // See FrameFeed for `announce`, which may be null.
  absl::Status End(const Handle& session, int input, int64_t frame_count,
                   const std::function<void()>& announce = nullptr);
  void Cancel(const Handle& session, const absl::Status& cause);
  bool Busy(const Handle& session);
  double UsedSeconds(const Handle& session);

  // What the frames that are ready, or in its queue, will take of the device.
  double WaitingSeconds();

  // Fails every session, now and later, and returns their status.
  absl::Status LoseDevice(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // The one thread that submits.
  void Dispatch();
  std::optional<BatchPolicy::Choice> Choose(TimePoint now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Submit(const BatchPolicy::Choice& choice) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // A session's turn in the score pool. Returns whether there was anything to score.
  bool TakeTurn(Entry& session, TimePoint deadline);
  bool DeliverScores(Entry& session, TimePoint deadline) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DeliverOutcomeIfDue(Entry& session) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Observer& observer_;
  const SchedulerOptions options_;
  std::once_flag loss_;

  // It also guards what changes in each Entry.
  Mutex mutex_;
  CondVar work_;
  // The open sessions, and their accounts in the same order.
  std::vector<Handle> sessions_ ABSL_GUARDED_BY(mutex_);
  std::vector<const SessionAccount*> accounts_ ABSL_GUARDED_BY(mutex_);
  // Each open session has a share of its principal's.
  std::map<std::string, std::shared_ptr<PrincipalAccount>> principals_ ABSL_GUARDED_BY(mutex_);
  BatchPolicy policy_ ABSL_GUARDED_BY(mutex_);
  int batches_on_device_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status lost_ ABSL_GUARDED_BY(mutex_);
  // What a lost device may still be using.
  std::vector<std::pair<Handle, std::shared_ptr<SessionResources>>> abandoned_
      ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  // Each of these calls those above it, and so stops before them.
  ScorePool score_pool_;
  DeviceQueue device_queue_;
  std::jthread watchdog_;
  std::jthread dispatcher_;
};

}  // namespace vmafd
