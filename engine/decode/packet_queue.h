#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/mutex.h"
#include "base/packet.h"
#include "base/status.h"

namespace vmafd {

// One input's packets, from its client to its decoder's thread. Thread-safe.
class PacketQueue {
 public:
  static constexpr int64_t kCredit = int64_t{4} << 20;

  // Never blocks. Fails beyond the credit, and after the end.
  absl::Status Add(Packet packet) {
    const MutexLock lock(mutex_);
    if (ended_) return Invalid("a packet comes after its end");
    if (closed_) return absl::OkStatus();
    if (added_cost_ >= taken_cost_ + kCredit) return Invalid("a packet comes beyond its credit");
    added_cost_ += packet.cost();
    packets_.push_back(std::move(packet));
    changed_.NotifyOne();
    return absl::OkStatus();
  }

  absl::Status End() {
    const MutexLock lock(mutex_);
    if (std::exchange(ended_, true)) return Invalid("it was ended twice");
    changed_.NotifyOne();
    return absl::OkStatus();
  }

  // While it is paused, the decoder gets nothing.
  void SetPaused(bool paused) {
    const MutexLock lock(mutex_);
    if (std::exchange(paused_, paused) && !paused) changed_.NotifyOne();
  }

  // Drops all packets, also those to come.
  void Close() {
    const MutexLock lock(mutex_);
    closed_ = true;
    packets_.clear();
    changed_.NotifyOne();
  }

  // Waits for the next packet, after a call to `before_waiting`. Nothing at the end, or once
  // closed.
  std::optional<Packet> Take(absl::FunctionRef<void()> before_waiting) {
    const MutexLock lock(mutex_);
    if (MustWait()) {
      const MutexUnlock unlock(mutex_);
      before_waiting();
    }
    while (MustWait()) changed_.Wait(mutex_);
    if (packets_.empty()) return std::nullopt;
    Packet packet = std::move(packets_.front());
    packets_.pop_front();
    taken_cost_ += packet.cost();
    return packet;
  }

  int64_t credit_end() const {
    const MutexLock lock(mutex_);
    return taken_cost_ + kCredit;
  }

 private:
  bool MustWait() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return !closed_ && (paused_ || (packets_.empty() && !ended_));
  }

  mutable Mutex mutex_;
  CondVar changed_;
  std::deque<Packet> packets_ ABSL_GUARDED_BY(mutex_);
  int64_t added_cost_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t taken_cost_ ABSL_GUARDED_BY(mutex_) = 0;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace vmafd
