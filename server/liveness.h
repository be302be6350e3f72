// Tells whether the daemon's threads still get their work done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/schedule/hang_detector.h"

namespace vmafd {

// Not thread-safe.
class Liveness {
 public:
  // A number that changes whenever a part gets on with its work. Nothing while it has no work.
  using Progress = std::function<std::optional<uint64_t>()>;

  // A healthy part may take a second between steps, so a hang lasts at least two.
  explicit Liveness(Seconds hang_time) : hang_time_(std::max(hang_time, Seconds(2))) {}

  // `work` says in words what the part does.
  void Watch(std::string work, Progress progress) {
    parts_.push_back({std::move(work), std::move(progress), HangDetector(hang_time_)});
  }

  Seconds time_between_looks() const {
    return std::min(hang_time_ / HangDetector::kLooksPerHang, Seconds(1));
  }

  // The work of a part that has made no progress for the time of a hang, or empty.
  std::string Look(TimePoint now) {
    std::string stuck;
    for (auto& [work, progress, detector] : parts_) {
      std::optional<HangDetector::Position> position;
      if (const std::optional<uint64_t> count = progress()) position = {0, *count};
      if (detector.Look(position, now)) stuck = work;
    }
    return stuck;
  }

 private:
  struct Part {
    std::string work;
    Progress progress;
    HangDetector detector;
  };

  const Seconds hang_time_;
  std::vector<Part> parts_;
};

}  // namespace vmafd
