// The only way from a metric to a stream.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "engine/device/device.h"
#include "engine/memory/workspace.h"
#include "engine/observer.h"
#include "engine/schedule/kernel_profiler.h"
#include "engine/schedule/session_resources.h"

namespace vmafd {

// Consecutive frames of a session that have the same renditions, and that do not wrap around the
// end of its window.
struct BatchOrder {
  int64_t session_id = 0;
  SessionResources* resources = nullptr;
  FrameSpan frames;
  // Bit r is set if rendition r has these frames.
  uint32_t renditions = 0;
  // Its frames are made up, so the observer does not hear of it. It runs alone, to be timed.
  bool trial = false;

  int pairs() const;
  int64_t pixels() const;
};

// Enqueues one staged batch's kernels on one stream. Its constructor clears the sums on that very
// stream, so a clear cannot come loose from its kernels.
class BatchLauncher final : public Launcher {
 public:
  struct Place {
    const Device& device;
    Stream& stream;
    // The stream's part of the workspace.
    uint8_t* cleared;
    uint8_t* scratch;
  };

  // `profiler` is null unless this batch is its sample.
  BatchLauncher(const BatchOrder& order, const Place& place, Observer& observer,
                KernelProfiler* profiler);

  // Enqueues nothing more after the first failure, which it returns.
  absl::Status Run(const std::vector<Step>& steps);

  const Batch& batch() const override { return batch_; }
  bool on_gpu() const override { return place_.device.backend() == Backend::kCuda; }
  int parallelism() const override { return place_.device.parallelism(); }

 private:
  void Launch(const KernelCall& call) override;
  // What the step's kernels see. It has no frames if the step has nothing to do.
  Batch BatchFor(const Step& step) const;

  const BatchOrder& order_;
  const Place place_;
  Observer& observer_;
  KernelProfiler* const profiler_;
  Batch batch_{};
  // The batch's pixels, once for each launch since the last mark of progress.
  int64_t unmarked_pixels_ = 0;
  absl::Status status_;
};

}  // namespace vmafd
