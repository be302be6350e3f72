#include "engine/schedule/score_pool.h"

#include <algorithm>
#include <utility>

namespace vmafd {

ScorePool::ScorePool(int threads, TimeSource now)
    : ordinary_threads_(threads), now_(std::move(now)) {}

ScorePool::~ScorePool() {
  // Declared first, so that the threads are joined without the mutex.
  std::vector<std::jthread> threads;
  const MutexLock lock(mutex_);
  stopping_ = true;
  threads = std::move(threads_);
  work_.NotifyAll();
}

void ScorePool::Wake(const std::shared_ptr<Job>& job, bool urgent) {
  const MutexLock lock(mutex_);
  job->urgent_ = urgent;
  if (job->phase_ == Job::Phase::kRunning) job->phase_ = Job::Phase::kRunningAndWoken;
  if (job->phase_ == Job::Phase::kIdle) AddWaiting(job);
  if (job->phase_ != Job::Phase::kWaiting) return;
  const auto wanted = std::min<ptrdiff_t>(running_ + std::ssize(waiting_),
                                          ordinary_threads_ + kThreadsForUrgentJobs);
  if (std::ssize(threads_) < wanted && !stopping_) threads_.emplace_back([this] { Serve(); });
  work_.NotifyOne();
}

void ScorePool::AddWaiting(std::shared_ptr<Job> job) {
  job->phase_ = Job::Phase::kWaiting;
  job->charged_seconds_ = std::max(job->charged_seconds_, latest_start_);
  waiting_.push_back(std::move(job));
}

std::shared_ptr<ScorePool::Job> ScorePool::TakeNext() {
  const auto next = std::ranges::min_element(waiting_, {}, [](const std::shared_ptr<Job>& job) {
    return std::pair(!job->urgent_, job->charged_seconds_);
  });
  if (next == waiting_.end() || (!(*next)->urgent_ && running_ordinary_ == ordinary_threads_))
    return nullptr;
  std::shared_ptr<Job> job = std::move(*next);
  waiting_.erase(next);
  return job;
}

void ScorePool::Serve() {
  const MutexLock lock(mutex_);
  while (true) {
    std::shared_ptr<Job> job = TakeNext();
    if (job == nullptr) {
      if (stopping_) return;
      work_.Wait(mutex_);
      continue;
    }
    // A turn that has ended may have left more than one job free to run.
    if (!waiting_.empty()) work_.NotifyOne();
    const int ordinary = job->urgent_ ? 0 : 1;
    if (ordinary != 0) latest_start_ = std::max(latest_start_, job->charged_seconds_);
    job->phase_ = Job::Phase::kRunning;
    ++running_;
    running_ordinary_ += ordinary;
    const TimePoint start = now_();
    bool more = false;
    {
      const MutexUnlock unlock(mutex_);
      more = job->TakeTurn(After(start, kTurnSeconds));
    }
    job->charged_seconds_ += SecondsBetween(start, now_());
    --running_;
    running_ordinary_ -= ordinary;
    if (more || job->phase_ == Job::Phase::kRunningAndWoken) {
      AddWaiting(std::move(job));
    } else {
      job->phase_ = Job::Phase::kIdle;
      // This may be the job's last owner.
      const MutexUnlock unlock(mutex_);
      job.reset();
    }
  }
}

}  // namespace vmafd
