// Scores many sessions on one device. It knows nothing of the wire, of logs or of Prometheus.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/cost_cache.h"
#include "engine/device/device.h"
#include "engine/keep/kept_pictures.h"
#include "engine/memory/memory_pools.h"
#include "engine/observer.h"
#include "engine/plan/plan.h"
#include "engine/schedule/admission.h"
#include "engine/schedule/clock.h"
#include "engine/schedule/scheduler.h"
#include "engine/schedule/session_sink.h"
#include "engine/scores/model_store.h"
#include "engine/scores/request.h"
#include "engine/session.h"
#include "engine/sources/frame_source.h"
#include "engine/sources/uploaded_frames.h"

namespace vmafd {

struct EngineOptions {
  std::vector<std::string> model_folders;
  MemoryOptions memory;
  // Kernels are timed in one batch this often. Negative for never, and 0 for as often as can be.
  Seconds sample_interval{0.25};
  AdmissionLimits limits;
  // The device counts as lost if it makes no progress for this long. 0 for never.
  Seconds hang_time{0};
  // The source of each input for which a session names none. A client must write its frames.
  std::shared_ptr<const SourceKind> default_source = std::make_shared<UploadedFrames>();
  MetricList metrics = AllMetrics();
  TimeSource now = RealTime;
  // Kept references are part of the device's budget, and get at most half of it.
  KeepingOptions keeping;
};

// Lowers the device's budget and reserve to what it has free, less what its driver will need.
MemoryOptions FitToDevice(MemoryOptions memory, const Device& device);

// What a session's opener decides, as against its client, whose wishes are in the Request.
struct SessionOptions {
  // Whom the session counts against: the owner of a token or a certificate.
  std::string principal;
  // For each input, or null or missing for the default.
  std::vector<std::shared_ptr<const SourceKind>> sources;
  // If set, the client expects to share the host ring. This is called only once the session is
  // known to fit. It returns a ring of at least that many bytes from Engine::Adopt, or null if the
  // frames must cross the network after all.
  std::function<Buffer(size_t bytes)> lend_ring;
  // Once this is requested, the opening gives CANCELLED at its next step.
  std::stop_token abandoned;
  // The principal's.
  Allowance allowance;
};

// Thread-safe. It outlives its sessions and the buffers that it has adopted.
class Engine {
 public:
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
                                                const SessionOptions& options = {});
  // Pins memory that the caller makes, for use as a ring, if the budget allows.
  absl::StatusOr<Buffer> Adopt(size_t bytes, const std::function<absl::StatusOr<Buffer>()>& make) {
    return pools_.Adopt(bytes, make);
  }

  // Counts memory that a source turns out to need elsewhere against the budget, until the result is
  // destroyed.
  absl::StatusOr<std::shared_ptr<void>> ReserveHostMemory(const std::string& principal,
                                                          size_t bytes);

  Device& device() const { return *device_; }
  size_t device_budget() const { return options_.memory.device_budget; }
  const ModelStore& models() const { return models_; }
  // See KeptReference.
  KeptPictures& kept() { return kept_; }
  const KeptPictures& kept() const { return kept_; }
  const std::shared_ptr<const SourceKind>& default_source() const {
    return options_.default_source;
  }
  // See Scheduler::WaitingSeconds.
  double waiting_seconds() const { return scheduler_->WaitingSeconds(); }
  MemoryReport memory() const { return pools_.report(); }
  // What all sessions have reserved, or those of one principal.
  Demand reserved(std::optional<std::string_view> principal = std::nullopt) const {
    return admission_.reserved(principal);
  }
  std::map<std::string, Demand> reserved_by_principal() const { return admission_.ByPrincipal(); }
  // Of the resource that live sessions need most.
  double live_load() const { return reserved().live.greatest(); }
  static std::vector<std::string> MetricNames();
  static std::vector<const char*> KernelNames();

 private:
  // A request that has been worked out, and has taken nothing yet.
  struct Blueprint {
    std::shared_ptr<const Plan> plan;
    // For each input.
    std::vector<std::pair<std::shared_ptr<const SourceKind>, SourceInput>> sources;
    SessionLayout layout;
  };

  Engine(std::unique_ptr<Device> device, const EngineOptions& options, Observer* observer);

  absl::StatusOr<Blueprint> MakeBlueprint(const Request& request,
                                          const SessionOptions& options) const;
  absl::StatusOr<LiveLoad> MeasureLiveLoad(const Blueprint& blueprint,
                                           const std::string& principal);
  // Reserves what the session needs, and then takes it.
  absl::StatusOr<std::shared_ptr<SessionResources>> Acquire(const Blueprint& blueprint,
                                                            LiveLoad load,
                                                            const SessionOptions& options);

  const std::unique_ptr<Device> device_;
  const EngineOptions options_;
  const int score_threads_;
  Observer no_observer_;
  Observer& observer_;
  const ModelStore models_;
  MemoryPools pools_;
  KeptPictures kept_;
  Admission admission_;
  CostCache costs_;
  std::atomic<int64_t> last_session_id_ = 0;
  std::unique_ptr<Scheduler> scheduler_;
  std::jthread tidier_;
};

}  // namespace vmafd
