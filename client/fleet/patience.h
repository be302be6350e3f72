// How long a client goes on trying to be served.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <random>
#include <stop_token>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "engine/scores/retry.h"

namespace vmafd {

// Whether a daemon has given no answer, or is stopping.
inline bool IsOutOfReach(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure);
}

// For one series of tries. Not thread-safe.
class Patience {
 public:
  // `on_notice` may be null.
  Patience(std::chrono::milliseconds time, std::function<void(std::string_view)> on_notice)
      : time_(time), on_notice_(std::move(on_notice)) {}

  // Waits for the next try after a failure that may pass. Returns false if there is no time for
  // one.
  bool Wait(const absl::Status& failure, const std::stop_token& stop = {}) {
    // Clients that were refused together should not come back together.
    const auto pause =
        RetryHint(failure).value_or(kPause) * (100 + std::random_device()() % 100) / 100;
    if (std::chrono::steady_clock::now() + pause > start_ + time_) return false;
    if (!RetryHint(failure) && on_notice_) {
      std::exchange(on_notice_, nullptr)(absl::StrCat("waiting up to ", time_.count() / 1e3,
                                                      " s for a daemon: ", failure.message()));
    }
    Mutex mutex;
    const MutexLock lock(mutex);
    std::condition_variable_any().wait_for(mutex, stop, pause, [] { return false; });
    return true;
  }

 private:
  static constexpr std::chrono::milliseconds kPause{500};

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const std::chrono::milliseconds time_;
  // Null once it has been told.
  std::function<void(std::string_view)> on_notice_;
};

}  // namespace vmafd
