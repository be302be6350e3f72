// Counts sessions, and the load of the live ones, against their limits.
#pragma once

#include <array>
#include <climits>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"

namespace vmafd {

struct AdmissionLimits {
  int sessions = INT_MAX;
  // The share of each resource that live sessions may need together.
  double live_load = 0.8;
  // What the network carries. 0 if frames do not cross one.
  double wire_bytes_per_second = 0;
};

// Shares of the time of the device, of its link, and of the network.
using LiveLoad = std::array<double, 3>;

// Thread-safe. It outlives its seats.
class Admission {
 public:
  // A session's place, which is free again once this is gone.
  class Seat {
   public:
    explicit Seat(Admission& admission) : admission_(admission) {}
    Seat(const Seat&) = delete;
    ~Seat();

    // At most once.
    absl::Status TakeOn(const LiveLoad& load);

   private:
    Admission& admission_;
    std::array<int64_t, 3> millionths_{};
  };

  explicit Admission(const AdmissionLimits& limits) : limits_(limits) {}

  const AdmissionLimits& limits() const { return limits_; }
  absl::StatusOr<std::unique_ptr<Seat>> TakeSeat();
  // Of the resource that live sessions need most.
  double live_load() const;

 private:
  const AdmissionLimits limits_;
  // Guards the two below.
  mutable std::mutex mutex_;
  int sessions_ = 0;
  // Integers, so that they come back to exactly 0.
  std::array<int64_t, 3> millionths_{};
};

}  // namespace vmafd
