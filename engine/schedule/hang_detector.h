#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "engine/schedule/clock.h"

namespace vmafd {

// Tells a device that has hung from one that has much to do. It watches the oldest batch on the
// device, since that one waits for no other. Not thread-safe.
class HangDetector {
 public:
  // It must be given this many looks during the time of a hang.
  static constexpr int kLooksPerHang = 8;

  struct Position {
    // Which batch is the oldest, and Stream::progress() of its stream.
    uint64_t batch;
    uint64_t progress;

    bool operator==(const Position&) const = default;
  };

  explicit HangDetector(Seconds hang_time) : hang_seconds_(hang_time.count()) {}

  // Returns whether the position has stood still for the time of a hang. An idle device has none.
  bool Look(std::optional<Position> position, TimePoint now) {
    // A long gap between looks means that this process was not running, as when it is stopped or
    // its machine is paused. The device's threads had no chance then either.
    const double waited =
        std::min(SecondsBetween(last_look_, now), 2 * hang_seconds_ / kLooksPerHang);
    still_seconds_ = position && position == last_position_ ? still_seconds_ + waited : 0;
    last_position_ = position;
    last_look_ = now;
    return still_seconds_ >= hang_seconds_;
  }

 private:
  const double hang_seconds_;
  std::optional<Position> last_position_;
  TimePoint last_look_;
  double still_seconds_ = 0;
};

}  // namespace vmafd
