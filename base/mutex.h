// A mutex whose use clang checks: mark what it guards with ABSL_GUARDED_BY, and the functions that
// need it with ABSL_EXCLUSIVE_LOCKS_REQUIRED. `./dev lint` then refuses any access without it.
//
// It is std::mutex inside, because ThreadSanitizer cannot see into the prebuilt absl::Mutex.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"

// With ABSL_UNLOCK_FUNCTION instead, clang would not see that a scope's end locks the mutex again.
#ifdef __clang__
#define VMAFD_RELEASES(mutex) __attribute__((release_capability(mutex)))
#else
#define VMAFD_RELEASES(mutex)
#endif

namespace vmafd {

class ABSL_LOCKABLE Mutex {
 public:
  // The standard library's names, so that std::condition_variable_any can wait on a Mutex too.
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex_.lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  friend class CondVar;
  std::mutex mutex_;
};

// Holds a mutex until the end of the scope.
class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) {
    mutex_.lock();
  }
  MutexLock(const MutexLock&) = delete;
  ~MutexLock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

// Releases a held mutex until the end of the scope, for a callback or other slow work.
class ABSL_SCOPED_LOCKABLE MutexUnlock {
 public:
  explicit MutexUnlock(Mutex& mutex) VMAFD_RELEASES(mutex) : mutex_(mutex) { mutex_.unlock(); }
  MutexUnlock(const MutexUnlock&) = delete;
  // To clang, "unlock" on a scoped object means the end of its scope, which here locks again.
  ~MutexUnlock() ABSL_UNLOCK_FUNCTION() { mutex_.lock(); }

 private:
  Mutex& mutex_;
};

// A wait may end for no reason, so it belongs in a loop, where clang can check the condition too:
//
//   const MutexLock lock(mutex_);
//   while (queue_.empty()) changed_.Wait(mutex_);
class CondVar {
 public:
  void Wait(Mutex& mutex) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    condition_.wait(lock);
    lock.release();
  }

  // Returns false once the deadline has passed.
  bool WaitUntil(Mutex& mutex, std::chrono::steady_clock::time_point deadline)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    const bool in_time = condition_.wait_until(lock, deadline) == std::cv_status::no_timeout;
    lock.release();
    return in_time;
  }

  void NotifyOne() { condition_.notify_one(); }
  void NotifyAll() { condition_.notify_all(); }

 private:
  std::condition_variable condition_;
};

}  // namespace vmafd
