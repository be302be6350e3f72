// The threads that do the sessions' work on the host: turning sums into scores, running the models,
// and calling the sinks.
#pragma once

#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "engine/schedule/clock.h"

namespace vmafd {

// Jobs take short turns, and the job that has had the fewest seconds goes next. Urgent jobs go
// before all others, and have threads that no other job may use, since one frame of an expensive
// session can outlast any turn. Thread-safe.
class ScorePool {
 public:
  // One session's work. Its turns never overlap, so its results stay in order.
  class Job {
   public:
    virtual ~Job() = default;

    // Does some of the work that is due, and stops soon after the deadline. Returns whether more
    // may be due. It is called with no lock held.
    virtual bool TakeTurn(TimePoint deadline) = 0;

   private:
    friend class ScorePool;
    enum class Phase : uint8_t { kIdle, kWaiting, kRunning, kRunningAndWoken };

    // The pool's mutex guards these.
    Phase phase_ = Phase::kIdle;
    bool urgent_ = false;
    // On a scale that all jobs share.
    double charged_seconds_ = 0;
  };

  static constexpr int kThreadsForUrgentJobs = 2;
  static constexpr double kTurnSeconds = 1e-3;

  // Jobs that are not urgent run on `threads` threads at most. Threads start when they are needed.
  ScorePool(int threads, TimeSource now);
  // Runs the turns that are due first.
  ~ScorePool();

  // Makes sure that a turn of the job starts after this call. It never calls the job itself.
  void Wake(const std::shared_ptr<Job>& job, bool urgent);

 private:
  void Serve();
  // Takes the job whose turn it is off the list. Null if none may run now.
  std::shared_ptr<Job> TakeNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AddWaiting(std::shared_ptr<Job> job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int ordinary_threads_;
  const TimeSource now_;
  Mutex mutex_;
  CondVar work_;
  std::vector<std::shared_ptr<Job>> waiting_ ABSL_GUARDED_BY(mutex_);
  int running_ ABSL_GUARDED_BY(mutex_) = 0;
  int running_ordinary_ ABSL_GUARDED_BY(mutex_) = 0;
  // The latest charged_seconds_ with which a turn has begun. An idle job saves up no time.
  double latest_start_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
