// Decides whether a session fits, before it has taken anything.
#pragma once

#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/memory/workspace.h"

namespace vmafd {

struct AdmissionLimits {
  int sessions = INT_MAX;
  // The share of each resource that live sessions may need together.
  double live_load = 0.8;
  // What the network carries. 0 if frames do not cross one.
  double wire_bytes_per_second = 0;
};

// The most that one principal's sessions may have together, or all sessions.
struct Allowance {
  int sessions = INT_MAX;
  size_t host_bytes = SIZE_MAX;
  size_t device_bytes = SIZE_MAX;
  double live_load = INFINITY;
  // Admission does not read these two: the size of its kept references, and its share of the time
  // that batch jobs get, beside those of other principals.
  size_t kept_bytes = SIZE_MAX;
  double weight = 1;
};

// The share of each resource's time that live streams need to keep up.
struct LiveLoad {
  double device = 0;
  double link = 0;
  double network = 0;
  // The threads that run the models.
  double host = 0;
  double decoders = 0;

  double greatest() const;
};

// What one session needs, or what several hold together.
struct Demand {
  int sessions = 1;
  size_t host_bytes = 0;
  size_t device_bytes = 0;
  // Sessions share the workspace, so together they need only the largest.
  WorkspaceSize workspace;
  LiveLoad live;

  void Add(const Demand& other);
  size_t device_bytes_with_workspace() const { return device_bytes + workspace.device_bytes(); }
};

// Keeps the reservations within the limits, and knows whose they are. A principal is whoever owns
// a token or a certificate; its name means nothing here. Thread-safe, and no call waits for room.
// It outlives its reservations.
class Admission {
  struct Entry {
    std::string principal;
    Allowance allowance;
    Demand demand;
  };

 public:
  // All that one session may use. Destruction gives it back.
  class Reservation {
   public:
    Reservation(Admission& admission, std::list<Entry>::iterator entry)
        : admission_(admission), entry_(entry) {}
    Reservation(const Reservation&) = delete;
    ~Reservation();

    const std::string& principal() const { return entry_->principal; }
    double weight() const { return entry_->allowance.weight; }
    // Adds to the session's live load. A refusal leaves the reservation as it was.
    absl::Status AddLiveLoad(const LiveLoad& load);

   private:
    Admission& admission_;
    const std::list<Entry>::iterator entry_;
  };

  Admission(const AdmissionLimits& limits, size_t host_budget, size_t device_budget)
      : limits_(limits), of_all_{limits.sessions, host_budget, device_budget, limits.live_load} {}

  const AdmissionLimits& limits() const { return limits_; }

  // Reserves all of the demand or nothing. A refusal is RESOURCE_EXHAUSTED, and has a RetryHint if
  // the session would fit alone.
  absl::StatusOr<std::unique_ptr<Reservation>> Reserve(const std::string& principal,
                                                       const Demand& demand,
                                                       const Allowance& allowance = {});

  // What all sessions have reserved, or those of one principal.
  Demand reserved(std::optional<std::string_view> principal = std::nullopt) const;
  std::map<std::string, Demand> ByPrincipal() const;

 private:
  Demand Sum(std::optional<std::string_view> principal) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Fails, with a retry hint if others are to blame, unless it fits beside the reservations.
  absl::Status Check(const Entry& wanted) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const AdmissionLimits limits_;
  const Allowance of_all_;
  mutable Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
