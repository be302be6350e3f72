#include "engine/schedule/batch_launcher.h"

#include <algorithm>
#include <bit>

namespace vmafd {
namespace {

// A mark costs a GPU's stream tens of microseconds, and ordinary batches never need one. Between
// two marks the slowest kernels take a few seconds on the slowest GPU.
constexpr int64_t kPixelsBetweenProgressMarks = int64_t{1} << 30;

}  // namespace

int BatchOrder::pairs() const { return frames.count * std::popcount(renditions); }

int64_t BatchOrder::pixels() const {
  return pairs() * resources->plan->groups[0].format.size.area();
}

BatchLauncher::BatchLauncher(const BatchOrder& order, const Place& place, Observer& observer,
                             KernelProfiler* profiler)
    : order_(order), place_(place), observer_(observer), profiler_(profiler) {
  const Plan& plan = *order.resources->plan;
  status_ = place.stream.Fill(place.cleared, 0,
                              order.frames.count * (plan.sums_bytes + plan.cells_bytes));
  if (profiler_ != nullptr && status_.ok()) status_ = profiler_->BeforeKernels(place.stream);
}

absl::Status BatchLauncher::Run(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.is_taken_over) continue;
    batch_ = BatchFor(step);
    if (batch_.frames > 0) step.stage->Enqueue(*this);
  }
  return status_;
}

void BatchLauncher::Launch(const KernelCall& call) {
  if (!status_.ok()) return;
  status_ = place_.stream.Launch(call);
  observer_.OnLaunch(call.name);
  if (profiler_ != nullptr && status_.ok())
    status_ = profiler_->AfterKernel(place_.stream, call.name);
  unmarked_pixels_ += order_.pixels();
  if (unmarked_pixels_ >= kPixelsBetweenProgressMarks && status_.ok()) {
    unmarked_pixels_ = 0;
    status_ = place_.stream.MarkProgress();
  }
}

Batch BatchLauncher::BatchFor(const Step& step) const {
  const SessionResources& resources = *order_.resources;
  const Plan& plan = *resources.plan;
  const FrameSpan frames = order_.frames;
  Batch batch{.constants = resources.memory.device_constants.get() + step.constants_offset};
  if ((step.renditions & order_.renditions) == 0) return batch;

  // Most steps may skip the frames that are not reported. The rest are evenly spaced.
  size_t first_kept = 0;
  for (int64_t frame = frames.first; frame < frames.end(); ++frame) {
    if (!step.every_frame && !plan.Reports(frame)) continue;
    if (batch.frames++ == 0) first_kept = frame - frames.first;
  }
  const size_t spacing = step.every_frame ? 1 : plan.request.subsample;
  const int64_t first = frames.first + static_cast<int64_t>(first_kept);
  batch.frames_before = static_cast<int>(std::min<int64_t>(first, plan.history));
  batch.pictures = resources.pictures.IndexFrom(first);
  batch.pictures.row_step = static_cast<int>(spacing);

  // Renditions that have ended are left out. A conversion has one target however many it serves.
  uint8_t* const columns = batch.pictures.column_of_side;
  columns[0] = step.reference_picture;
  const bool one_each = std::ssize(step.distorted_pictures) == std::popcount(step.renditions);
  uint32_t left = step.renditions;
  for (const int picture : step.distorted_pictures) {
    if (!one_each || (order_.renditions >> std::countr_zero(left) & 1) != 0)
      columns[++batch.renditions] = picture;
    left &= left - 1;
  }

  uint8_t* const cells = place_.cleared + frames.count * plan.sums_bytes;
  batch.sums = {place_.cleared + first_kept * plan.sums_bytes + step.sums_offset,
                spacing * plan.sums_bytes, step.sums.reference, step.sums.pair};
  batch.cells = {cells + step.cells_offset, plan.cells_bytes, step.cells.reference,
                 step.cells.pair};
  batch.scratch = {place_.scratch, plan.scratch_bytes, step.scratch.reference, step.scratch.pair};
  return batch;
}

}  // namespace vmafd
