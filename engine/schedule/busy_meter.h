#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "base/status.h"
#include "engine/device/device.h"
#include "engine/observer.h"

namespace vmafd {

// Divides the time in which the device was busy among batches that overlap, so that their parts add
// up to that time. Thread-safe.
class BusyMeter {
 public:
  // The event is one for the host to wait for.
  explicit BusyMeter(std::unique_ptr<Event> spare) : latest_end_(std::move(spare)) {}

  // Sets busy_seconds and overlapped in the report of a finished batch, which took
  // `elapsed_seconds` up to `end`. The meter may keep that event, and leave an equal one for it.
  absl::Status Measure(double elapsed_seconds, std::unique_ptr<Event>& end, BatchReport& report) {
    report.busy_seconds = elapsed_seconds;
    const MutexLock lock(mutex_);
    if (latest_) {
      VMAFD_ASSIGN_OR_RETURN(const double beyond, end->SecondsSince(*latest_end_));
      report.busy_seconds = std::max(std::min(beyond, elapsed_seconds), 0.0);
      if (beyond <= 0) return absl::OkStatus();
      report.overlapped = beyond < elapsed_seconds && latest_->session_id != report.session_id &&
                          latest_->stream != report.stream;
    }
    std::swap(latest_end_, end);
    latest_ = report;
    return absl::OkStatus();
  }

 private:
  Mutex mutex_;
  // Of the batch that ended last.
  std::unique_ptr<Event> latest_end_ ABSL_GUARDED_BY(mutex_);
  std::optional<BatchReport> latest_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
