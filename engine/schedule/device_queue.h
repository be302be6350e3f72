// The batches that are on the device: it submits them, waits for them, and alone judges whether the
// device is lost.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/memory/workspace.h"
#include "engine/schedule/batch_streams.h"
#include "engine/schedule/clock.h"
#include "engine/schedule/hang_detector.h"

namespace vmafd {

// Each stream has a thread that waits for its batches and does nothing else, so no session's work
// on the host can leave a stream unattended. Thread-safe, but only one thread may submit.
class DeviceQueue {
 public:
  static constexpr int kCapacity = BatchStreams::kSlots;

  // Says that the device has finished with a batch, whether that succeeded or not. It is called on
  // one of the queue's threads with no lock held, must be quick, and is not called once the device
  // is lost.
  using OnFinished = absl::AnyInvocable<void(const absl::StatusOr<BatchTimes>&) &&>;
  // May be called several times, from any thread that is in the queue, with no lock held.
  using OnLost = std::function<void(const absl::Status& cause)>;

  // The device has hung if its oldest batch makes no progress for `hang_time`.
  DeviceQueue(std::unique_ptr<BatchStreams> streams, const Workspace& workspace, Seconds hang_time,
              OnLost on_lost);
  // Waits for the device, even a hung one.
  ~DeviceQueue();

  // Fewer than kCapacity batches may be unfinished. The order's resources must live until
  // `on_finished` is called, or else as long as the queue. If this fails, `on_finished` is called
  // all the same, and no later frame of the session may be submitted.
  absl::Status Submit(const BatchOrder& order, OnFinished on_finished);

  // To be called from one thread, HangDetector::kLooksPerHang times in each hang time.
  void LookForHang(TimePoint now);

 private:
  struct Submission {
    // Counts the submissions.
    uint64_t number;
    std::shared_ptr<const Workspace::Buffers> workspace;
    OnFinished on_finished;
    // Of Enqueue.
    absl::Status failure;
  };
  struct StreamQueue {
    // The slots that have been enqueued, oldest first.
    std::deque<int> slots;
    CondVar changed;
  };

  int ChooseSlot() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Attend(int stream);
  // Returns once the device has finished with the slot's batch, or is lost.
  absl::StatusOr<BatchTimes> AwaitEnd(int slot, const absl::Status& failure);
  void Lose(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_);

  const Workspace& workspace_;
  const Seconds hang_time_;
  const OnLost on_lost_;
  HangDetector hang_detector_;

  Mutex mutex_;
  // For each slot. Those of a lost device stay, with the workspace that it may still be using.
  std::array<std::optional<Submission>, kCapacity> submissions_ ABSL_GUARDED_BY(mutex_);
  std::array<StreamQueue, kStreams> queues_ ABSL_GUARDED_BY(mutex_);
  uint64_t submission_count_ ABSL_GUARDED_BY(mutex_) = 0;
  int last_slot_ ABSL_GUARDED_BY(mutex_) = 0;
  bool lost_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  const std::unique_ptr<BatchStreams> streams_;
  std::vector<std::jthread> threads_;
};

}  // namespace vmafd
