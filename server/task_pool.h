#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/mutex.h"

namespace vmafd {

// Threads for the work that a gRPC reaction must not do. A task that finds every thread busy gets a
// new one, up to the limit, and else waits. A call has at most one task in a pool, which bounds the
// queue. Thread-safe. Destruction runs what is left.
class TaskPool {
 public:
  explicit TaskPool(size_t most_threads) : most_threads_(most_threads) {}

  ~TaskPool() {
    // Declared first, so that the threads are joined without the mutex.
    std::vector<std::jthread> threads;
    const MutexLock lock(mutex_);
    stopping_ = true;
    threads = std::move(threads_);
    posted_.NotifyAll();
  }

  void Post(absl::AnyInvocable<void() &&> task) {
    const MutexLock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (running_ + tasks_.size() > threads_.size() && threads_.size() < most_threads_ && !stopping_)
      threads_.emplace_back([this] { Serve(); });
    posted_.NotifyOne();
  }

  // How many tasks have ended. Nothing while there is none to run.
  std::optional<uint64_t> progress() const {
    const MutexLock lock(mutex_);
    return running_ + tasks_.size() > 0 ? std::optional(ended_) : std::nullopt;
  }

 private:
  void Serve() {
    const MutexLock lock(mutex_);
    while (true) {
      while (tasks_.empty() && !stopping_) posted_.Wait(mutex_);
      if (tasks_.empty()) return;
      absl::AnyInvocable<void() &&> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++running_;
      {
        const MutexUnlock unlock(mutex_);
        std::exchange(task, nullptr)();
      }
      --running_;
      ++ended_;
    }
  }

  const size_t most_threads_;
  mutable Mutex mutex_;
  CondVar posted_;
  std::deque<absl::AnyInvocable<void() &&>> tasks_ ABSL_GUARDED_BY(mutex_);
  size_t running_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t ended_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
