// Scores many sessions on one device. It knows nothing of the wire, of logs or of Prometheus.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/frame_ledger.h"
#include "engine/admission.h"
#include "engine/device/device.h"
#include "engine/observer.h"
#include "engine/scores/model_store.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"
#include "engine/session_memory.h"

namespace vmafd {

class CostMeter;
class Scheduler;
struct SessionState;

// Gets a session's results. Calls come one at a time from the engine's threads, with no lock held.
// They may call the session, and must not block.
class SessionSink {
 public:
  virtual ~SessionSink() = default;

  // New scores, in order for each rendition. Frames below `window_end` now have a slot.
  virtual void OnProgress(std::span<const FrameScores> scores, int64_t window_end) = 0;
  // Exactly once, and last. The device has finished with the session's memory, or is lost.
  virtual void OnDone(const absl::StatusOr<Summary>& outcome) = 0;
};

// One reference and its renditions. Thread-safe, and no call blocks. Destruction cancels it.
class Session {
 public:
  ~Session();

  const Acceptance& acceptance() const { return acceptance_; }
  // The frame's slot, which lasts as long as this object. A picture's place in it may be written
  // from when Place says kNow until it is committed.
  uint8_t* slot(int64_t frame) const;
  // If so, Lend may stand in for that write. The picture is aligned as its samples are.
  bool takes_loans() const { return memory_->in_place(); }
  void Lend(int input, int64_t frame, std::shared_ptr<const uint8_t> picture) {
    memory_->loans->Add(input, frame, std::move(picture));
  }

  // As in FrameLedger. A refusal leaves the session as it was.
  absl::StatusOr<Placement> Place(int input, int64_t frame) const;
  absl::Status Commit(int input, int64_t frame);
  absl::Status End(int input, int64_t frame_count);
  // Whether it has whole frames that the device has yet to finish.
  bool busy() const;
  // Stops submitting. `cause` becomes the outcome, unless there is one already.
  void Cancel(const absl::Status& cause);

 private:
  friend class Engine;
  Session(Scheduler& scheduler, std::shared_ptr<SessionState> state, Acceptance acceptance);

  Scheduler& scheduler_;
  const std::shared_ptr<SessionState> state_;
  const std::shared_ptr<const SessionMemory> memory_;
  const Acceptance acceptance_;
};

struct EngineOptions {
  std::vector<std::string> model_folders;
  MemoryOptions memory;
  // Kernels are timed in one batch this often. Negative for never, and 0 for as often as can be.
  std::chrono::duration<double> sample_interval{0.25};
  AdmissionLimits limits;
  // The device counts as lost if a batch takes this long. 0 for never.
  std::chrono::duration<double> hang_time{0};
};

// Thread-safe. It outlives its sessions and the buffers that it has adopted.
class Engine {
 public:
  // Gives a session a host ring of the caller's with at least that many bytes, or null for none.
  using RingSource = std::function<Buffer(size_t bytes)>;

  // The observer may be null, and else outlives the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(std::unique_ptr<Device> device,
                                                        const EngineOptions& options,
                                                        Observer* observer);
  // Waits until every session's sink has its outcome, and for the device, even a hung one.
  ~Engine();

  // Reads model files, and may grow the pools or time a live session's frames, so it can take a
  // while. It never waits for room: see RetryHint. If it fails, the sink gets no call.
  absl::StatusOr<std::unique_ptr<Session>> Open(const Request& request,
                                                std::shared_ptr<SessionSink> sink,
                                                const RingSource& ring_source = nullptr);
  // Pins memory that the caller makes, for use as a ring, if the budget allows.
  absl::StatusOr<Buffer> Adopt(size_t bytes, const std::function<absl::StatusOr<Buffer>()>& make) {
    return pools_.Adopt(bytes, make);
  }

  const Device& device() const { return *device_; }
  const ModelStore& models() const { return models_; }
  MemoryReport memory() const { return pools_.report(); }
  double live_load() const { return admission_.live_load(); }
  static std::vector<std::string> MetricNames();
  static std::vector<const char*> KernelNames();

 private:
  Engine(std::unique_ptr<Device> device, const EngineOptions& options, Observer* observer);

  absl::StatusOr<std::shared_ptr<const SessionMemory>> Provide(const Plan& plan,
                                                               Admission::Seat& seat,
                                                               const RingSource& ring_source);

  const std::unique_ptr<Device> device_;
  Observer no_observer_;
  Observer& observer_;
  const ModelStore models_;
  MemoryPools pools_;
  Admission admission_;
  std::atomic<int64_t> last_session_id_ = 0;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<CostMeter> costs_;
};

}  // namespace vmafd
