#include "engine/engine.h"

#include "base/status.h"
#include "engine/fingerprint.h"
#include "engine/pipeline.h"
#include "engine/plan.h"
#include "engine/scheduler.h"
#include "kernels/registry.h"

namespace vmafd {

Session::Session(Scheduler& scheduler, std::shared_ptr<SessionState> state, Acceptance acceptance)
    : scheduler_(scheduler),
      state_(std::move(state)),
      memory_(state_->memory),
      acceptance_(std::move(acceptance)) {}

Session::~Session() { Cancel(absl::CancelledError("the session was closed before its end")); }

absl::StatusOr<Placement> Session::Place(int input, int64_t frame) const {
  return scheduler_.Place(*state_, input, frame);
}

absl::Status Session::Commit(int input, int64_t frame) {
  return scheduler_.Commit(*state_, input, frame);
}

absl::Status Session::End(int input, int64_t frame_count) {
  return scheduler_.End(state_, input, frame_count);
}

void Session::Cancel(const absl::Status& cause) { scheduler_.Cancel(state_, cause); }

Engine::Engine(std::unique_ptr<Device> device, const EngineOptions& options, Observer* observer)
    : device_(std::move(device)),
      observer_(observer != nullptr ? *observer : no_observer_),
      models_(options.model_folders),
      pools_(*device_, options.memory, observer_) {}

Engine::~Engine() = default;

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(std::unique_ptr<Device> device,
                                                       const EngineOptions& options,
                                                       Observer* observer) {
  std::unique_ptr<Engine> engine(new Engine(std::move(device), options, observer));
  VMAFD_RETURN_IF_ERROR(engine->pools_.Reserve(options.memory));
  VMAFD_ASSIGN_OR_RETURN(
      std::unique_ptr<Pipeline> pipeline,
      Pipeline::Create(*engine->device_, engine->observer_, options.sample_interval));
  engine->scheduler_ = std::make_unique<Scheduler>(std::move(pipeline), engine->observer_);
  return engine;
}

absl::StatusOr<std::unique_ptr<Session>> Engine::Open(const Request& request,
                                                      std::shared_ptr<SessionSink> sink,
                                                      const RingSource& ring_source) {
  const Backend backend = device_->backend();
  if (request.required_backend != Backend::kAuto && request.required_backend != backend) {
    return absl::FailedPreconditionError(
        absl::StrCat("the session requires the ", BackendName(request.required_backend),
                     " back end, but this engine runs on ", BackendName(backend)));
  }
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<const Plan> plan,
                         MakePlan(request, models_, backend == Backend::kCuda));
  Acceptance acceptance = plan->acceptance;
  acceptance.session_id = ++last_session_id_;
  acceptance.backend = backend;
  acceptance.device = device_->name();
  acceptance.fingerprint = ArithmeticFingerprint();
  Buffer ring = ring_source ? ring_source(acceptance.window * acceptance.slot_bytes) : nullptr;
  VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<const SessionMemory> memory,
                         pools_.Take(*plan, std::move(ring)));
  auto state = std::make_shared<SessionState>(acceptance.session_id, std::move(plan),
                                              std::move(memory), std::move(sink));
  std::unique_ptr<Session> session(new Session(*scheduler_, state, std::move(acceptance)));
  VMAFD_RETURN_IF_ERROR(scheduler_->Admit(state));
  return session;
}

std::vector<std::string> Engine::MetricNames() {
  std::vector<std::string> names;
  for (const Metric* metric : AllMetrics()) names.emplace_back(metric->name);
  return names;
}

std::vector<const char*> Engine::KernelNames() { return AllKernelNames(); }

}  // namespace vmafd
