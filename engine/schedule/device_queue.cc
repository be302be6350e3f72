#include "engine/schedule/device_queue.h"

#include <utility>

#include "absl/log/check.h"
#include "base/status.h"

namespace vmafd {

DeviceQueue::DeviceQueue(std::unique_ptr<BatchStreams> streams, const Workspace& workspace,
                         Seconds hang_time, OnLost on_lost)
    : workspace_(workspace),
      hang_time_(hang_time),
      on_lost_(std::move(on_lost)),
      hang_detector_(hang_time),
      streams_(std::move(streams)) {
  for (int stream = 0; stream < kStreams; ++stream)
    threads_.emplace_back([this, stream] { Attend(stream); });
}

DeviceQueue::~DeviceQueue() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  for (StreamQueue& queue : queues_) queue.changed.NotifyOne();
}

absl::Status DeviceQueue::Submit(const BatchOrder& order, OnFinished on_finished) {
  std::shared_ptr<const Workspace::Buffers> workspace = workspace_.Acquire();
  // The submission owns them from here on.
  const Workspace::Buffers* const buffers = workspace.get();
  int slot = 0;
  {
    const MutexLock lock(mutex_);
    slot = last_slot_ = ChooseSlot();
    submissions_[slot] = {++submission_count_, std::move(workspace), std::move(on_finished)};
  }
  // The workspace is missing only if the device has refused even the memory that it had just had.
  absl::Status failure = buffers != nullptr
                             ? streams_->Enqueue(slot, order, *buffers)
                             : absl::ResourceExhaustedError("the kernels have no working memory");
  if (LosesDevice(failure)) Lose(failure);
  const MutexLock lock(mutex_);
  submissions_[slot]->failure = failure;
  StreamQueue& queue = queues_[slot % kStreams];
  queue.slots.push_back(slot);
  queue.changed.NotifyOne();
  return failure;
}

// A free slot of an idle stream, or else of the next stream in turn. A session's slots are freed in
// order, so its batches should end in order: choosing the stream with the least work costs 7%.
int DeviceQueue::ChooseSlot() const {
  int found = -1;
  for (int step = 1; step <= kCapacity; ++step) {
    const int slot = (last_slot_ + step) % kCapacity;
    if (submissions_[slot]) continue;
    if (queues_[slot % kStreams].slots.empty()) return slot;
    if (found < 0) found = slot;
  }
  CHECK_GE(found, 0) << "too many batches were submitted";
  return found;
}

void DeviceQueue::Attend(int stream) {
  const MutexLock lock(mutex_);
  StreamQueue& queue = queues_[stream];
  while (true) {
    while (queue.slots.empty() && !stopping_) queue.changed.Wait(mutex_);
    if (queue.slots.empty() || lost_) return;
    const int slot = queue.slots.front();
    const absl::Status failure = submissions_[slot]->failure;
    absl::StatusOr<BatchTimes> result;
    {
      const MutexUnlock unlock(mutex_);
      result = AwaitEnd(slot, failure);
    }
    if (lost_) return;
    queue.slots.pop_front();
    Submission finished = *std::exchange(submissions_[slot], std::nullopt);
    const MutexUnlock unlock(mutex_);
    finished.workspace.reset();
    std::move(finished.on_finished)(result);
  }
}

absl::StatusOr<BatchTimes> DeviceQueue::AwaitEnd(int slot, const absl::Status& failure) {
  absl::StatusOr<BatchTimes> result = failure.ok() ? streams_->Await(slot) : failure;
  if (result.ok()) return result;
  // A device that cannot even be waited for may go on writing to memory, and is of no more use.
  const absl::Status loss =
      LosesDevice(result.status()) ? result.status() : streams_->Abandon(slot);
  if (!loss.ok()) Lose(loss);
  return result;
}

void DeviceQueue::LookForHang(TimePoint now) {
  std::optional<HangDetector::Position> oldest;
  {
    const MutexLock lock(mutex_);
    if (lost_) return;
    for (int slot = 0; slot < kCapacity; ++slot) {
      if (submissions_[slot] && (!oldest || submissions_[slot]->number < oldest->batch))
        oldest = {submissions_[slot]->number, streams_->progress(slot)};
    }
  }
  if (!hang_detector_.Look(oldest, now)) return;
  Lose(absl::UnavailableError(
      absl::StrCat("a batch has made no progress in ", hang_time_.count(), " s")));
}

void DeviceQueue::Lose(const absl::Status& cause) {
  {
    const MutexLock lock(mutex_);
    lost_ = true;
  }
  on_lost_(cause);
}

}  // namespace vmafd
