#include "engine/schedule/kernel_profiler.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

// A sample times this many kernels at most.
constexpr int kMostTimedKernels = 255;
// The host queues a step's kernels within this time.
constexpr int kMicrosecondsToQueueAStep = 60;
// Samples are at least this many times their own length apart, which bounds their cost.
constexpr int kSampleSpacing = 200;
// A sample starts with this many events in a row. The time between them is what an event adds to
// the time of the kernel before it.
constexpr int kBareEvents = 3;
// A GPU takes this long to start a kernel after an event. Profilers leave it out.
constexpr double kGpuStartSeconds = 1e-6;

}  // namespace

KernelProfiler::KernelProfiler(bool on_gpu, Observer& observer, Seconds interval, TimeSource now)
    : on_gpu_(on_gpu),
      observer_(observer),
      interval_(interval),
      now_(std::move(now)),
      next_sample_due_(interval.count() < 0 ? TimePoint::max() : TimePoint::min()) {}

absl::StatusOr<std::unique_ptr<KernelProfiler>> KernelProfiler::Create(Device& device,
                                                                       Observer& observer,
                                                                       Seconds interval,
                                                                       TimeSource now) {
  std::unique_ptr<KernelProfiler> profiler(
      new KernelProfiler(device.backend() == Backend::kCuda, observer, interval, std::move(now)));
  if (interval.count() >= 0) profiler->events_.resize(kBareEvents + kMostTimedKernels);
  for (std::unique_ptr<Event>& event : profiler->events_) {
    VMAFD_ASSIGN_OR_RETURN(event, device.CreateEvent(/*for_host_wait=*/false));
  }
  return profiler;
}

bool KernelProfiler::StartSample() {
  if (now_() < next_sample_due_.load()) return false;
  next_sample_due_ = TimePoint::max();
  kernels_.clear();
  return true;
}

absl::Status KernelProfiler::LeaveTimeToQueue(Stream& stream, size_t steps) const {
  return on_gpu_ ? stream.Delay(static_cast<int>(steps) * kMicrosecondsToQueueAStep)
                 : absl::OkStatus();
}

absl::Status KernelProfiler::BeforeKernels(Stream& stream) {
  for (int i = 0; i < kBareEvents; ++i) VMAFD_RETURN_IF_ERROR(stream.Record(*events_[i]));
  return absl::OkStatus();
}

absl::Status KernelProfiler::AfterKernel(Stream& stream, const char* name) {
  if (kernels_.size() == kMostTimedKernels) return absl::OkStatus();
  kernels_.push_back(name);
  return stream.Record(*events_[kBareEvents + kernels_.size() - 1]);
}

absl::Status KernelProfiler::Report(int pairs) {
  const absl::StatusOr<double> seconds = TellTimes(pairs);
  PauseAfter(seconds.value_or(0));
  return seconds.status();
}

absl::StatusOr<double> KernelProfiler::TellTimes(int pairs) {
  const auto gap_before = [this](size_t event) {
    return events_[event]->SecondsSince(*events_[event - 1]);
  };
  VMAFD_ASSIGN_OR_RETURN(double overhead, gap_before(kBareEvents - 1));
  if (on_gpu_) overhead += kGpuStartSeconds;
  double total = 0;
  for (size_t i = 0; i < kernels_.size(); ++i) {
    VMAFD_ASSIGN_OR_RETURN(const double seconds, gap_before(kBareEvents + i));
    observer_.OnKernelTimed(kernels_[i], std::max(seconds - overhead, 0.0), pairs);
    total += seconds;
  }
  return total;
}

void KernelProfiler::PauseAfter(double sample_seconds) {
  const double pause =
      interval_.count() == 0 ? 0 : std::max(interval_.count(), kSampleSpacing * sample_seconds);
  next_sample_due_ = After(now_(), pause);
}

}  // namespace vmafd
