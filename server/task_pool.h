#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace vmafd {

// Threads for the work that a gRPC reaction must not do. A stream has at most one task of each kind
// waiting, which bounds the queue. Destruction runs what is left.
class TaskPool {
 public:
  explicit TaskPool(int threads) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
    }
  }

  void Post(absl::AnyInvocable<void() &&> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  void Serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      absl::AnyInvocable<void() &&> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }

  // Guards tasks_.
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<absl::AnyInvocable<void() &&>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace vmafd
