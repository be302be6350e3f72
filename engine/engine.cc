#include "engine/engine.h"

#include "base/status.h"
#include "engine/fingerprint.h"
#include "engine/frame_cost.h"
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

uint8_t* Session::slot(int64_t frame) const { return memory_->host_slot(*state_->plan, frame); }

absl::StatusOr<Placement> Session::Place(int input, int64_t frame) const {
  return scheduler_.Place(*state_, input, frame);
}

absl::Status Session::Commit(int input, int64_t frame) {
  return scheduler_.Commit(*state_, input, frame);
}

absl::Status Session::End(int input, int64_t frame_count) {
  return scheduler_.End(state_, input, frame_count);
}

bool Session::busy() const { return scheduler_.Busy(*state_); }

void Session::Cancel(const absl::Status& cause) { scheduler_.Cancel(state_, cause); }

Engine::Engine(std::unique_ptr<Device> device, const EngineOptions& options, Observer* observer)
    : device_(std::move(device)),
      observer_(observer != nullptr ? *observer : no_observer_),
      models_(options.model_folders),
      pools_(*device_, options.memory, observer_),
      admission_(options.limits) {}

Engine::~Engine() = default;

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(std::unique_ptr<Device> device,
                                                       const EngineOptions& options,
                                                       Observer* observer) {
  if (options.memory.in_place && device->backend() != Backend::kCpu)
    return Invalid("only the CPU back end can score frames in place");
  std::unique_ptr<Engine> engine(new Engine(std::move(device), options, observer));
  VMAFD_RETURN_IF_ERROR(engine->pools_.Reserve());
  VMAFD_ASSIGN_OR_RETURN(
      std::unique_ptr<Pipeline> pipeline,
      Pipeline::Create(*engine->device_, engine->observer_, options.sample_interval));
  engine->scheduler_ =
      std::make_unique<Scheduler>(std::move(pipeline), engine->observer_, options.hang_time);
  engine->costs_ = std::make_unique<CostMeter>(*engine->scheduler_, engine->pools_, engine->models_,
                                               engine->device_->backend() == Backend::kCuda);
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
  VMAFD_RETURN_IF_ERROR(pools_.CheckAlone(*plan));
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Admission::Seat> seat, admission_.TakeSeat());
  absl::StatusOr<std::shared_ptr<const SessionMemory>> memory = Provide(*plan, *seat, ring_source);
  if (absl::IsUnavailable(memory.status())) return scheduler_->Lose(memory.status());
  VMAFD_RETURN_IF_ERROR(memory.status());
  Acceptance acceptance = plan->acceptance;
  acceptance.session_id = ++last_session_id_;
  acceptance.backend = backend;
  acceptance.device = device_->name();
  acceptance.fingerprint = SessionFingerprint(plan->models);
  auto state = std::make_shared<SessionState>(acceptance.session_id, std::move(plan),
                                              *std::move(memory), std::move(sink));
  state->seat = std::move(seat);
  std::unique_ptr<Session> session(new Session(*scheduler_, state, std::move(acceptance)));
  VMAFD_RETURN_IF_ERROR(scheduler_->Admit(state));
  return session;
}

absl::StatusOr<std::shared_ptr<const SessionMemory>> Engine::Provide(
    const Plan& plan, Admission::Seat& seat, const RingSource& ring_source) {
  const Acceptance& terms = plan.acceptance;
  const double rate = plan.request.live_frame_rate;
  FrameCost cost;
  if (rate > 0) {
    VMAFD_ASSIGN_OR_RETURN(cost, costs_->Of(plan.request));
  }
  Buffer ring = ring_source ? ring_source(terms.window * terms.slot_bytes) : nullptr;
  if (rate > 0) {
    const double wire = admission_.limits().wire_bytes_per_second;
    VMAFD_RETURN_IF_ERROR(
        seat.TakeOn({rate * cost.device_seconds, rate * cost.link_seconds,
                     ring == nullptr && wire > 0 ? rate * terms.slot_bytes / wire : 0}));
  }
  return pools_.Take(plan, std::move(ring));
}

std::vector<std::string> Engine::MetricNames() {
  std::vector<std::string> names;
  for (const Metric* metric : AllMetrics()) names.emplace_back(metric->name);
  return names;
}

std::vector<const char*> Engine::KernelNames() { return AllKernelNames(); }

}  // namespace vmafd
