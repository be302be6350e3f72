#include "engine/engine.h"

#include <algorithm>

#include "base/cores.h"
#include "base/status.h"
#include "engine/fingerprint.h"
#include "engine/trial.h"
#include "kernels/registry.h"

namespace vmafd {
namespace {

// The longest that a batch of several frames should delay other sessions.
constexpr Seconds kGpuBatchTime{1.5e-3};
constexpr Seconds kCpuBatchTime{25e-3};
// One thread runs an ordinary model for all the frames that a GPU scores.
constexpr int kFewestScoreThreads = 2;
constexpr int kMostScoreThreads = 8;

void WriteConstants(const Plan& plan, uint8_t* constants) {
  std::fill_n(constants, plan.constants_bytes, 0);
  for (const auto* steps : {&plan.checks, &plan.conversions, &plan.metrics}) {
    for (const Step& step : *steps)
      std::ranges::copy(step.stage->needs().constants, constants + step.constants_offset);
  }
}

RingShare ShareOf(const Buffer& ring, size_t offset, size_t slot_bytes, int slots) {
  return ring == nullptr ? RingShare() : RingShare{ring.get(), offset, slot_bytes, slots};
}

}  // namespace

MemoryOptions FitToDevice(MemoryOptions memory, const Device& device) {
  // Kernels are loaded, and their stacks made, as they first run.
  constexpr size_t kMostForDriver = size_t{1} << 30;
  if (const std::optional<size_t> free = device.free_bytes())
    memory.device_budget =
        std::min(memory.device_budget, *free - std::min(*free / 8, kMostForDriver));
  memory.device_reserve = std::min(memory.device_reserve, memory.device_budget);
  return memory;
}

Engine::Engine(std::unique_ptr<Device> device, const EngineOptions& options, Observer* observer)
    : device_(std::move(device)),
      options_(options),
      score_threads_(std::clamp(UsableCores() / 2, kFewestScoreThreads, kMostScoreThreads)),
      observer_(observer != nullptr ? *observer : no_observer_),
      models_(options.model_folders),
      pools_(*device_, options.memory, observer_, [this] { return kept_.Evict(); }),
      kept_({std::min(options.keeping.budget, options.memory.device_budget / 2),
             options.keeping.lifetime},
            pools_, options.now),
      admission_(options.limits, options.memory.pinned_budget, options.memory.device_budget) {}

Engine::~Engine() = default;

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(std::unique_ptr<Device> device,
                                                       const EngineOptions& options,
                                                       Observer* observer) {
  const bool on_gpu = device->backend() == Backend::kCuda;
  std::unique_ptr<Engine> engine(new Engine(std::move(device), options, observer));
  MemoryPools& pools = engine->pools_;
  VMAFD_RETURN_IF_ERROR(pools.Reserve());
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<BatchStreams> streams,
                         BatchStreams::Create(*engine->device_, engine->observer_,
                                              options.sample_interval, options.now));
  engine->scheduler_ = std::make_unique<Scheduler>(
      std::move(streams), pools.workspace(), engine->observer_,
      SchedulerOptions{on_gpu ? kGpuBatchTime : kCpuBatchTime, options.hang_time,
                       engine->score_threads_, options.now});
  engine->tidier_ = RunEvery(Seconds(1), [&pools, &kept = engine->kept_] {
    kept.Tidy();
    pools.Tidy();
  });
  return engine;
}

absl::StatusOr<std::unique_ptr<Session>> Engine::Open(const Request& request,
                                                      std::shared_ptr<SessionSink> sink,
                                                      const SessionOptions& options) {
  const Backend backend = device_->backend();
  if (request.required_backend != Backend::kAuto && request.required_backend != backend) {
    return absl::FailedPreconditionError(
        absl::StrCat("the session requires the ", BackendName(request.required_backend),
                     " back end, but this engine runs on ", BackendName(backend)));
  }
  VMAFD_ASSIGN_OR_RETURN(const Blueprint blueprint, MakeBlueprint(request, options));
  VMAFD_ASSIGN_OR_RETURN(const LiveLoad load, MeasureLiveLoad(blueprint, options.principal));
  VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<SessionResources> resources,
                         Acquire(blueprint, load, options));

  Acceptance acceptance = blueprint.plan->acceptance;
  acceptance.session_id = ++last_session_id_;
  acceptance.backend = backend;
  acceptance.device = device_->name();
  acceptance.fingerprint =
      SessionFingerprint(blueprint.plan->models, blueprint.plan->sensitivities);
  acceptance.slot_bytes = blueprint.layout.client_slot_bytes;
  for (size_t input = 0; input < acceptance.inputs.size(); ++input)
    acceptance.inputs[input].slot_offset = blueprint.layout.client_offsets[input];
  VMAFD_ASSIGN_OR_RETURN(Scheduler::Handle handle,
                         scheduler_->Add(acceptance.session_id, resources, std::move(sink)));
  return std::make_unique<Session>(*scheduler_, std::move(handle), std::move(resources),
                                   std::move(acceptance));
}

absl::StatusOr<Engine::Blueprint> Engine::MakeBlueprint(const Request& request,
                                                        const SessionOptions& options) const {
  const Backend backend = device_->backend();
  Blueprint blueprint;
  VMAFD_ASSIGN_OR_RETURN(blueprint.plan, MakePlan(request, models_, backend == Backend::kCuda,
                                                  options_.metrics, options.abandoned));
  const Plan& plan = *blueprint.plan;
  std::vector<SourceNeeds> needs;
  for (int input = 0; input < plan.input_count(); ++input) {
    const bool named = input < std::ssize(options.sources) && options.sources[input] != nullptr;
    const auto& [kind, described] = blueprint.sources.emplace_back(
        named ? options.sources[input] : options_.default_source,
        SourceInput{backend, plan.input_format(input), plan.picture_bytes[input],
                    plan.acceptance.window, plan.history});
    VMAFD_ASSIGN_OR_RETURN(needs.emplace_back(), kind->NeedsFor(described));
  }
  blueprint.layout = SessionLayout::For(plan, needs);
  return blueprint;
}

absl::StatusOr<LiveLoad> Engine::MeasureLiveLoad(const Blueprint& blueprint,
                                                 const std::string& principal) {
  const double rate = blueprint.plan->request.live_frame_rate;
  if (rate == 0) return LiveLoad();
  const auto run_trial = [&](const Request& request) -> absl::StatusOr<FrameCost> {
    const SessionOptions options = {.principal = principal};
    VMAFD_ASSIGN_OR_RETURN(const Blueprint trial, MakeBlueprint(request, options));
    VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<SessionResources> resources,
                           Acquire(trial, {}, options));
    return RunTrial(*scheduler_, std::move(resources));
  };
  VMAFD_ASSIGN_OR_RETURN(const FrameCost cost, costs_.CostOf(blueprint.plan->request, run_trial));
  const double wire = admission_.limits().wire_bytes_per_second;
  // A session's models run on one thread at a time, so if they need more, no other thread helps.
  const double threads = rate * cost.host_seconds;
  return LiveLoad{.device = rate * cost.device_seconds,
                  .link = rate * cost.link_seconds,
                  .network = wire > 0 ? rate * blueprint.layout.client_slot_bytes / wire : 0,
                  .host = threads > 1 ? threads : threads / score_threads_,
                  .decoders = rate * blueprint.layout.decoder_share};
}

absl::StatusOr<std::shared_ptr<SessionResources>> Engine::Acquire(const Blueprint& blueprint,
                                                                  LiveLoad load,
                                                                  const SessionOptions& options) {
  const Plan& plan = *blueprint.plan;
  const SessionLayout& layout = blueprint.layout;
  if (options.abandoned.stop_requested()) return Abandoned();
  // Frames in a shared ring need no network.
  LiveLoad unless_shared;
  if (options.lend_ring) std::swap(unless_shared.network, load.network);
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Admission::Reservation> reservation,
                         admission_.Reserve(options.principal,
                                            {.host_bytes = layout.host_bytes(),
                                             .device_bytes = layout.device_bytes(),
                                             .workspace = layout.workspace,
                                             .live = load},
                                            options.allowance));
  bool shared = false;
  absl::StatusOr<SessionMemory> memory = pools_.Take(layout, [&](size_t bytes) {
    Buffer ring = options.lend_ring ? options.lend_ring(bytes) : nullptr;
    shared = ring != nullptr;
    return ring;
  });
  if (LosesDevice(memory.status())) return scheduler_->LoseDevice(memory.status());
  VMAFD_RETURN_IF_ERROR(memory.status());
  if (!shared) VMAFD_RETURN_IF_ERROR(reservation->AddLiveLoad(unless_shared));
  WriteConstants(plan, memory->host_constants.get());

  std::vector<std::unique_ptr<FrameSource>> sources;
  for (int input = 0; input < plan.input_count(); ++input) {
    const auto& [kind, described] = blueprint.sources[input];
    const SourceMemory share = {ShareOf(memory->host_ring, layout.client_offsets[input],
                                        layout.client_slot_bytes, described.window),
                                ShareOf(memory->device_ring, layout.device_offsets[input],
                                        layout.device_slot_bytes, described.frames_held()),
                                memory->host_own.get() + layout.own_offsets[input],
                                memory->device_own.get() + layout.own_offsets[input]};
    VMAFD_ASSIGN_OR_RETURN(sources.emplace_back(), kind->Create(described, share));
  }
  return std::make_shared<SessionResources>(std::move(reservation), blueprint.plan, layout,
                                            *std::move(memory), std::move(sources));
}

absl::StatusOr<std::shared_ptr<void>> Engine::ReserveHostMemory(const std::string& principal,
                                                                size_t bytes) {
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Admission::Reservation> reservation,
                         admission_.Reserve(principal, {.sessions = 0, .host_bytes = bytes}));
  VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<void> charge, pools_.ChargeHostBudget(bytes));
  return std::make_shared<std::pair<decltype(reservation), decltype(charge)>>(
      std::move(reservation), std::move(charge));
}

std::vector<std::string> Engine::MetricNames() {
  std::vector<std::string> names;
  for (const Metric* metric : AllMetrics()) names.emplace_back(metric->name);
  return names;
}

std::vector<const char*> Engine::KernelNames() { return AllKernelNames(); }

}  // namespace vmafd
