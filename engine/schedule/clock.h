// Time, as the scheduler's parts see it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace vmafd {

using TimePoint = std::chrono::steady_clock::time_point;
using Seconds = std::chrono::duration<double>;

// Tells the time, from any thread. A test gives one that it sets by hand.
using TimeSource = std::function<TimePoint()>;

inline TimePoint RealTime() { return std::chrono::steady_clock::now(); }

inline TimePoint After(TimePoint start, double seconds) {
  return start + std::chrono::duration_cast<TimePoint::duration>(Seconds(seconds));
}

inline double SecondsBetween(TimePoint start, TimePoint end) {
  return Seconds(end - start).count();
}

// Starts a thread that calls `task` after each pause, until the result is destroyed.
inline std::jthread RunEvery(Seconds pause, std::function<void()> task) {
  return std::jthread([pause, task = std::move(task)](const std::stop_token& stop) {
    // The mutex guards nothing. Only a wait on a condition ends early when a stop is requested.
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) task();
  });
}

}  // namespace vmafd
