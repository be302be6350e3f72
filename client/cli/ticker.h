// A thread that does a small thing ten times a second.
#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>
#include <thread>
#include <utility>

#include "base/mutex.h"

namespace vmafd {

// The first call of `tick` comes after one period. Destroying the thread ends it at once.
template <typename Tick>
std::jthread StartTicker(Tick tick) {
  return std::jthread([tick = std::move(tick)](const std::stop_token& stop) {
    Mutex mutex;
    std::condition_variable_any stopped;
    const MutexLock lock(mutex);
    while (!stopped.wait_for(mutex, stop, std::chrono::milliseconds(100),
                             [&] { return stop.stop_requested(); })) {
      tick();
    }
  });
}

}  // namespace vmafd
