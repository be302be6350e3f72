#include "engine/trial.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "base/mutex.h"
#include "base/status.h"

namespace vmafd {
namespace {

// After those that fill the history and the lag. The first ones find the memory cold.
constexpr int kTimedFrames = 4;

class TrialSink final : public SessionSink {
 public:
  explicit TrialSink(int window) : window_end_(window) {}

  void OnProgress(std::span<const FrameScores>, int64_t window_end) override {
    const MutexLock lock(mutex_);
    window_end_ = window_end;
    changed_.NotifyOne();
  }

  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    const MutexLock lock(mutex_);
    outcome_ = outcome.status();
    changed_.NotifyOne();
  }

  // Waits until the frame has a slot, or the trial has ended. Returns the outcome if there is one.
  std::optional<absl::Status> AwaitSlot(int64_t frame) {
    const MutexLock lock(mutex_);
    while (!outcome_ && frame >= window_end_) changed_.Wait(mutex_);
    return outcome_;
  }

 private:
  Mutex mutex_;
  CondVar changed_;
  int64_t window_end_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
};

// Dark bands that differ between the inputs: the hardest work for the metrics that have shortcuts.
void Paint(const Format& format, int input, std::span<uint8_t> picture) {
  const size_t width = format.size.width;
  for (size_t i = 0; i < picture.size() / format.sample_bytes(); ++i) {
    const int sample = (24 + (i % width / 24 + i / width / 16) % 32 + input) << (format.depth - 8);
    picture[i * format.sample_bytes()] = sample;
    if (format.depth > 8) picture[2 * i + 1] = sample >> 8;
  }
}

// Every frame is the same, so later ones are copies of the first.
void WriteFrame(const SessionResources& resources, int input, int64_t frame) {
  const Plan& plan = *resources.plan;
  FrameSource& source = resources.pictures.source(input);
  const std::span picture(source.place(frame), plan.picture_bytes[input]);
  if (frame == 0) {
    Paint(plan.input_format(input), input, picture);
  } else if (picture.data() != source.place(0)) {
    std::copy_n(source.place(0), picture.size(), picture.data());
  }
}

}  // namespace

absl::StatusOr<FrameCost> RunTrial(Scheduler& scheduler,
                                   std::shared_ptr<SessionResources> resources) {
  const std::shared_ptr<const Plan> plan = resources->plan;
  const int frames = plan->history + plan->acceptance.lag + kTimedFrames;
  const auto sink = std::make_shared<TrialSink>(plan->acceptance.window);
  FrameCost cost;
  VMAFD_ASSIGN_OR_RETURN(const Scheduler::Handle trial, scheduler.Add(0, resources, sink, &cost));
  // The scheduler's calls fail only if the trial has, which its outcome tells.
  for (int frame = 0; frame < frames && !sink->AwaitSlot(frame); ++frame) {
    for (int input = 0; input < plan->input_count(); ++input) {
      WriteFrame(*resources, input, frame);
      scheduler.Commit(trial, input, frame).IgnoreError();
    }
  }
  for (int input = 0; input < plan->input_count(); ++input)
    scheduler.End(trial, input, frames).IgnoreError();
  const absl::Status outcome = *sink->AwaitSlot(INT64_MAX);
  resources.reset();
  VMAFD_RETURN_IF_ERROR(outcome);
  return cost;
}

}  // namespace vmafd
