// Times each kernel of an occasional batch, the sample, for the observer.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/device/device.h"
#include "engine/observer.h"
#include "engine/schedule/clock.h"

namespace vmafd {

// The time between two events includes other streams' work, so a sample must run alone.
//
// There is one sample at a time. The thread that submits calls StartSample and the next three
// functions, and then whichever thread waits for the batch calls Report or Discard.
class KernelProfiler {
 public:
  // Samples are at least `interval` apart. Negative for none, and 0 for as many as can be had.
  static absl::StatusOr<std::unique_ptr<KernelProfiler>> Create(Device& device, Observer& observer,
                                                                Seconds interval, TimeSource now);

  // Whether a sample is due. If so, the caller's next batch is that sample.
  bool StartSample();
  // Holds a GPU's stream back until the host has queued the kernels of that many steps, so that the
  // gaps between the host's launches are not timed.
  absl::Status LeaveTimeToQueue(Stream& stream, size_t steps) const;
  absl::Status BeforeKernels(Stream& stream);
  absl::Status AfterKernel(Stream& stream, const char* name);

  // Tells the observer the times of a sample of that many frame pairs, which has finished.
  absl::Status Report(int pairs);
  // Ends a sample whose batch failed.
  void Discard() { PauseAfter(0); }

 private:
  KernelProfiler(bool on_gpu, Observer& observer, Seconds interval, TimeSource now);

  absl::StatusOr<double> TellTimes(int pairs);
  void PauseAfter(double sample_seconds);

  const bool on_gpu_;
  Observer& observer_;
  const Seconds interval_;
  const TimeSource now_;
  std::atomic<TimePoint> next_sample_due_;
  std::vector<std::unique_ptr<Event>> events_;
  std::vector<const char*> kernels_;
};

}  // namespace vmafd
