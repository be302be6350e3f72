// Puts batches on the device, in the one order that is right.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/device/device.h"
#include "engine/observer.h"
#include "engine/plan.h"
#include "engine/session_memory.h"

namespace vmafd {

// Consecutive frames of a session that have the same renditions, and lie in consecutive host slots.
struct BatchOrder {
  int64_t session_id;
  const Plan* plan;
  const SessionMemory* memory;
  int64_t first;
  int frames;
  uint32_t renditions;
  // It has the device to itself, and is not reported to the observer.
  bool trial = false;

  int pairs() const;
  int64_t pixels() const;
};

// One stream uploads, in order. A batch's kernels run on one of the others:
//
//   wait for the upload -> clear sums and cells -> every kernel -> read the sums back -> one event
//
// Only this class holds a stream or clears memory, so a clear cannot come loose from its kernels.
class Pipeline {
 public:
  // Each stream has one batch running and one behind it. A batch in flight has a ticket from 0 to
  // kTickets - 1, which runs on stream ticket % kStreams.
  static constexpr int kTickets = 2 * kStreams;

  struct Result {
    BatchReport report;
    // A launch lacked memory, which spoils this batch alone.
    absl::Status failure;
  };

  // Kernels are timed in one batch every `sample_interval` at most, or never if that is negative.
  static absl::StatusOr<std::unique_ptr<Pipeline>> Create(
      Device& device, Observer& observer, std::chrono::duration<double> sample_interval);

  // An error of either of these means that the device is lost.
  //
  // Never waits for the device. One thread calls this, for each session's frames in order. The
  // plan and the memory last until Await has returned.
  absl::Status Submit(int ticket, const BatchOrder& order);
  // Sleeps until the batch's sums are in host memory: its only host wait. The ticket is then free.
  absl::StatusOr<Result> Await(int ticket);

 private:
  using Clock = std::chrono::steady_clock;
  class StreamLauncher;
  struct Flight {
    std::unique_ptr<Event> upload_started;
    std::unique_ptr<Event> uploaded;
    std::unique_ptr<Event> started;
    std::unique_ptr<Event> done;
    BatchReport report;
    absl::Status failure;
    bool sampled = false;
    bool trial = false;
  };

  Pipeline(Device& device, Observer& observer, std::chrono::duration<double> sample_interval)
      : device_(device), observer_(observer), sample_interval_(sample_interval) {}

  absl::Status Upload(const BatchOrder& order, Flight& flight);
  absl::Status RunKernels(const BatchOrder& order, int stream, bool sampled);
  absl::Status BeginAlone(int stream);
  absl::Status EndAlone(int stream);
  absl::Status ReportSample(int pairs);
  absl::Status MeasureBusyTime(Flight& flight);

  Device& device_;
  Observer& observer_;
  std::array<Flight, kTickets> flights_;
  // Marks the latest conversion of frames that later batches read.
  std::unique_ptr<Event> converted_;
  std::unique_ptr<Event> fence_;

  // There is one sample at a time. It belongs to Submit from when it is due, and then to Await.
  const std::chrono::duration<double> sample_interval_;
  std::atomic<Clock::time_point> sample_due_ = Clock::time_point::min();
  std::vector<std::unique_ptr<Event>> sample_events_;
  std::vector<const char*> sample_kernels_;

  // Guards the end of the batch that finished last, and its report.
  std::mutex latest_mutex_;
  std::unique_ptr<Event> latest_done_;
  std::optional<BatchReport> latest_report_;

  // Declared last, so that they finish before the events go.
  std::unique_ptr<Stream> upload_stream_;
  std::array<std::unique_ptr<Stream>, kStreams> streams_;
};

}  // namespace vmafd
