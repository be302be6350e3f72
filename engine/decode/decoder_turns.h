// Shares the GPU's decoding engines among batch jobs. The engines are fastest with about two
// streams each, so only that many decode at a time, and the others wait in line. A live stream
// needs no turn, and so meets a short queue.
#pragma once

#include <cstdint>

#include "base/mutex.h"

namespace vmafd {

// Thread-safe.
class DecoderTurns {
 public:
  explicit DecoderTurns(int at_a_time) : served_below_(at_a_time) {}

  // Waits for a turn. They are given in the order of the calls.
  void Take() {
    const MutexLock lock(mutex_);
    for (const int64_t ticket = next_ticket_++; ticket >= served_below_;)
      WakerOf(ticket).Wait(mutex_);
  }

  void GiveBack() {
    const MutexLock lock(mutex_);
    WakerOf(served_below_++).NotifyAll();
  }

 private:
  static constexpr int kWakers = 64;

  CondVar& WakerOf(int64_t ticket) { return wakers_[ticket % kWakers]; }

  Mutex mutex_;
  // Several, so that a turn's end wakes few threads in vain.
  CondVar wakers_[kWakers];
  int64_t next_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t served_below_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
