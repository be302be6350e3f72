// The device's streams, and the one order in which a batch's work goes onto them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "engine/device/device.h"
#include "engine/memory/workspace.h"
#include "engine/observer.h"
#include "engine/schedule/batch_launcher.h"
#include "engine/schedule/batch_policy.h"
#include "engine/schedule/busy_meter.h"
#include "engine/schedule/clock.h"
#include "engine/schedule/kernel_profiler.h"
#include "engine/sources/uploads.h"

namespace vmafd {

// One stream uploads, in order. A batch's kernels run on one of the others:
//
//   wait for the upload -> clear sums and cells -> every kernel -> read the sums back -> one event
//
// A batch on the device has a slot, with its events. Slot s belongs to stream s % kStreams.
class BatchStreams {
 public:
  // Each stream has one batch running and one behind it.
  static constexpr int kSlots = 2 * kStreams;

  // For `sample_interval`, see KernelProfiler.
  static absl::StatusOr<std::unique_ptr<BatchStreams>> Create(Device& device, Observer& observer,
                                                              Seconds sample_interval,
                                                              const TimeSource& now);

  // Never waits for the device. One thread calls this, with each session's frames in order. After
  // a failure, part of the batch may be on the streams: call Abandon in place of Await.
  absl::Status Enqueue(int slot_index, const BatchOrder& order,
                       const Workspace::Buffers& workspace);
  // Sleeps until the batch's sums are in host memory: its only host wait. After a failure, call
  // Abandon.
  absl::StatusOr<BatchTimes> Await(int slot_index);
  // Waits until the device has finished whatever it got of a batch that failed.
  absl::Status Abandon(int slot);

  // See Stream::progress.
  uint64_t progress(int slot) const { return streams_[slot % kStreams]->progress(); }

 private:
  struct Slot {
    std::unique_ptr<Event> upload_started;
    std::unique_ptr<Event> uploaded;
    std::unique_ptr<Event> started;
    std::unique_ptr<Event> done;
    BatchReport report;
    // It is the profiler's sample, which has yet to be reported.
    bool sampled = false;
    bool trial = false;
  };

  BatchStreams(Device& device, Observer& observer) : device_(device), observer_(observer) {}

  absl::Status Upload(const BatchOrder& order, Slot& slot);
  absl::Status RunKernels(const BatchOrder& order, const BatchLauncher::Place& place, bool sampled);
  absl::Status WaitForOtherStreams(Stream& stream);
  absl::Status HoldOtherStreams(Stream& stream);

  Device& device_;
  Observer& observer_;
  std::array<Slot, kSlots> slots_;
  // Marks the latest conversion of frames that later batches read.
  std::unique_ptr<Event> converted_;
  std::unique_ptr<Event> fence_;
  std::unique_ptr<KernelProfiler> profiler_;
  std::optional<BusyMeter> busy_meter_;

  // Declared last, so that the streams finish before the events go.
  std::unique_ptr<Stream> upload_stream_;
  std::optional<Uploads> uploads_;
  std::array<std::unique_ptr<Stream>, kStreams> streams_;
};

}  // namespace vmafd
