#include "engine/frame_cost.h"

#include <algorithm>
#include <future>

#include "base/status.h"

namespace vmafd {
namespace {

constexpr size_t kRemembered = 32;
// The first ones lack history, and find the memory cold.
constexpr int kTrialFrames = 6;

class TrialSink final : public SessionSink {
 public:
  void OnProgress(std::span<const FrameScores>, int64_t) override {}
  void OnDone(const absl::StatusOr<Summary>& outcome) override { done.set_value(outcome.status()); }

  std::promise<absl::Status> done;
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

}  // namespace

absl::StatusOr<FrameCost> CostMeter::Of(Request request) {
  request.live_frame_rate = 0;
  request.first_frame = request.report_begin = 0;
  request.report_end.reset();
  request.subsample = 1;
  Request key = request;
  for (ModelRequest& model : key.models)
    model.json = std::to_string(std::hash<std::string>()(model.json));
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(
      known_, key, [](const auto& entry) -> const Request& { return entry.first; });
  if (found != known_.end()) return found->second;
  VMAFD_ASSIGN_OR_RETURN(const FrameCost cost, Measure(request));
  if (known_.size() == kRemembered) known_.pop_front();
  known_.emplace_back(std::move(key), cost);
  return cost;
}

absl::StatusOr<FrameCost> CostMeter::Measure(const Request& request) {
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<const Plan> plan, MakePlan(request, models_, on_gpu_));
  VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<const SessionMemory> memory, pools_.Take(*plan, nullptr));
  const Acceptance terms = plan->acceptance;
  const int frames = std::min(terms.window, kTrialFrames);
  const int inputs = static_cast<int>(terms.inputs.size());
  uint8_t* const first = memory->host_slot(*plan, 0);
  for (int input = 0; input < inputs; ++input) {
    Paint(input == 0 ? request.reference : request.renditions[input - 1], input,
          {first + terms.inputs[input].slot_offset, terms.inputs[input].frame_bytes});
  }
  for (int frame = 1; frame < frames; ++frame)
    std::copy_n(first, terms.slot_bytes, memory->host_slot(*plan, frame));

  const auto sink = std::make_shared<TrialSink>();
  std::future<absl::Status> done = sink->done.get_future();
  const auto trial = std::make_shared<SessionState>(0, std::move(plan), std::move(memory), sink);
  trial->trial_cost = FrameCost();
  VMAFD_RETURN_IF_ERROR(scheduler_.Admit(trial));
  // These fail only if the trial has, which its outcome tells.
  for (int i = 0; i < frames * inputs; ++i)
    scheduler_.Commit(*trial, i % inputs, i / inputs).IgnoreError();
  for (int input = 0; input < inputs; ++input) scheduler_.End(trial, input, frames).IgnoreError();
  VMAFD_RETURN_IF_ERROR(done.get());
  return *trial->trial_cost;
}

}  // namespace vmafd
