// What a frame of a session costs. It is measured, since it depends on hardware, metrics and
// options.
#pragma once

#include <deque>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "engine/plan.h"
#include "engine/scheduler.h"
#include "engine/session_memory.h"

namespace vmafd {

// Scores a few made-up frames, each with the device to itself, and remembers recent results. Frames
// overlap in real work, so the cost errs on the high side. Thread-safe.
class CostMeter {
 public:
  CostMeter(Scheduler& scheduler, MemoryPools& pools, const ModelStore& models, bool on_gpu)
      : scheduler_(scheduler), pools_(pools), models_(models), on_gpu_(on_gpu) {}

  absl::StatusOr<FrameCost> Of(Request request);

 private:
  absl::StatusOr<FrameCost> Measure(const Request& request);

  Scheduler& scheduler_;
  MemoryPools& pools_;
  const ModelStore& models_;
  const bool on_gpu_;
  // Guards known_, whose models have digests in place of their text.
  std::mutex mutex_;
  std::deque<std::pair<Request, FrameCost>> known_;
};

}  // namespace vmafd
