#include "server/daemon.h"

#include <atomic>
#include <functional>
#include <future>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/mutex.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "media/worker/worker.h"
#include "prometheus/exposer.h"
#include "proto/transport.h"
#include "server/liveness.h"
#include "server/service.h"
#include "server/tls_files.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// The health service by this name stays up while the daemon drains.
constexpr char kLiveness[] = "liveness";
// For the device to finish with failed sessions, and their clients to be told.
constexpr auto kFarewellTime = std::chrono::seconds(3);
constexpr auto kTick = std::chrono::milliseconds(100);
constexpr Seconds kReloadTime{1};
// A scraper that stalls holds one of these threads, for at most this long at a time.
constexpr char kScrapeThreads[] = "16";
constexpr char kScrapeMilliseconds[] = "2000";
// A connection without calls is closed after this long.
constexpr int kIdleConnectionMilliseconds = 300000;

// "host:" of "host:port".
absl::StatusOr<std::string> HostOf(const char* flag, const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = -1;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 0 || port > 65535) {
    return Invalid(flag, " must be HOST:PORT, not ", Quoted(address));
  }
  return address.substr(0, colon + 1);
}

class RunningDaemon final : public Daemon {
 public:
  explicit RunningDaemon(const DaemonOptions& options)
      : options_(options),
        tls_(options.access),
        tokens_(options.access.tokens),
        principals_(options.access.principals),
        named_streams_(std::make_shared<NamedStreams>(options.max_named_streams)),
        calls_(options.engine.limits.sessions, options.max_connections) {}

  absl::Status Run() {
    VMAFD_ASSIGN_OR_RETURN(std::string host, HostOf("--listen", options_.listen));
    host.pop_back();
    VMAFD_RETURN_IF_ERROR(CheckAccess(options_.access, host));
    VMAFD_ASSIGN_OR_RETURN(const auto credentials, tls_.MakeCredentials());
    VMAFD_RETURN_IF_ERROR(tokens_.Reload());
    VMAFD_RETURN_IF_ERROR(principals_.Reload());
    VMAFD_RETURN_IF_ERROR(StartEngine());
    usage_ = std::make_shared<PrincipalUsage>(principals_, *engine_);
    service_.emplace(StreamServices{*engine_, *metrics_, *named_streams_, *usage_, calls_,
                                    lender_.get(), slow_tasks_, quick_tasks_, decoders_},
                     std::bind_front(&RunningDaemon::Identify, this), socket_);
    VMAFD_RETURN_IF_ERROR(ServeMetrics(options_.metrics_listen));
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    VMAFD_ASSIGN_OR_RETURN(const std::string address,
                           Serve("--listen", options_.listen, credentials, &*service_));
    if (!options_.health_listen.empty()) {
      VMAFD_ASSIGN_OR_RETURN(const std::string health,
                             Serve("--health_listen", options_.health_listen,
                                   grpc::InsecureServerCredentials(), nullptr));
      spdlog::info("health on {}", health);
    }
    StartWatching();
    spdlog::info("listening on {}", address);
    return absl::OkStatus();
  }

  void Stop(std::chrono::milliseconds drain_time) override {
    calls_.Close();
    draining_ = true;
    ReportHealth();
    spdlog::info("stopping");
    calls_.AwaitNone(drain_time);
    for (const auto& call : calls_.All())
      call->Fail(lost_ ? loss_ : absl::UnavailableError("the daemon is stopping"));
    calls_.AwaitNone(kFarewellTime);
    // Lets a probe see what has happened.
    if (lost_)
      std::this_thread::sleep_for(
          std::min<std::chrono::milliseconds>(options_.drain_time, std::chrono::seconds(1)));
    // Closing the servers would wait for calls that are stuck in the driver.
    if (lost_) return;
    for (grpc::Server* server : Servers())
      server->Shutdown(std::chrono::system_clock::now() + kTick);
  }

 private:
  absl::Status StartEngine() {
    std::string why_cpu;
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Device> device, OpenDevice(options_.device, &why_cpu));
    if (options_.wrap_device) device = options_.wrap_device(std::move(device));
    if (!why_cpu.empty()) spdlog::warn("scoring on the CPU: {}", why_cpu);
    spdlog::info("vmafd {} on {} ({})", kVersion, BackendName(device->backend()), device->name());
    const bool on_cpu = device->backend() == Backend::kCpu;
    EngineOptions engine = options_.engine;
    engine.memory = FitToDevice(engine.memory, *device);
    if (engine.memory.device_budget < options_.engine.memory.device_budget) {
      spdlog::warn("the device's budget is lowered to the {} MiB that it has to spare",
                   engine.memory.device_budget >> 20);
    }
    // Only a GPU's allocators stall other sessions.
    if (on_cpu) engine.memory.pinned_reserve = engine.memory.device_reserve = 0;
    if (engine.hang_time.count() == 0) engine.hang_time = std::chrono::seconds(on_cpu ? 600 : 30);
    liveness_.emplace(engine.hang_time);
    engine.memory.reclaim = [this] {
      if (lender_ != nullptr) lender_->Reclaim();
    };
    metrics_ = std::make_shared<Metrics>(*device, engine, [this](const absl::Status& cause) {
      loss_ = cause;
      lost_ = true;
      ReportHealth();
      options_.on_device_lost(cause);
    });
    VMAFD_ASSIGN_OR_RETURN(engine_, Engine::Create(std::move(device), engine, metrics_.get()));
    metrics_->Watch(*engine_);
    decoders_ = std::async(std::launch::async, [this] { return StartDecoders(); });
    if (engine_->models().Versions().empty()) {
      spdlog::warn(
          "no models are installed: run `./dev models` or vmafd-models, or set --model_dir");
    }
    if (options_.shared_memory_bytes == 0) return absl::OkStatus();
    socket_ = options_.shared_memory_socket;
    if (socket_.empty()) socket_ = "@vmafd-" + absl::BytesToHexString({RandomToken().data(), 16});
    auto lender = RegionLender::Start(socket_, options_.shared_memory_bytes, *engine_);
    VMAFD_RETURN_IF_ERROR(Within("--shared_memory_socket", lender.status()));
    lender_ = *std::move(lender);
    return absl::OkStatus();
  }

  // This takes a tenth of a second, which the start need not wait for.
  std::unique_ptr<Decoders> StartDecoders() {
    if (options_.packets == PacketDecoding::kOff) return nullptr;
    absl::StatusOr<std::vector<std::string>> codecs = WorkerCodecs();
    if (!codecs.ok()) {
      spdlog::warn("packets are off, since no decoding worker runs: {}", codecs.status().message());
      return nullptr;
    }
    auto decoders = std::make_unique<Decoders>(
        *engine_,
        DecoderOptions{
            options_.packets == PacketDecoding::kSoftware ? "the daemon has --packets=software"
                                                          : "",
            std::bind_front(OpenWorkerDecoder, options_.worker_time), *std::move(codecs)},
        metrics_.get());
    metrics_->SetDecoderCapacities(*decoders);
    if (decoders->why_no_hardware().empty()) {
      spdlog::info("the GPU decodes {}", absl::StrJoin(decoders->offer().hardware_codecs, ", "));
    } else if (engine_->device().backend() == Backend::kCuda) {
      spdlog::warn("all packets are decoded in software: {}", decoders->why_no_hardware());
    }
    return decoders;
  }

  absl::Status ServeMetrics(const std::string& address) {
    if (address.empty()) return absl::OkStatus();
    VMAFD_ASSIGN_OR_RETURN(const std::string host, HostOf("--metrics_listen", address));
    try {
      exposer_ = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
          "listening_ports",
          host == "localhost:" ? "127.0.0.1:" + address.substr(host.size()) : address,
          "num_threads", kScrapeThreads, "request_timeout_ms", kScrapeMilliseconds});
    } catch (const std::exception&) {
      return absl::UnavailableError(
          absl::StrCat("--metrics_listen: cannot serve metrics on ", address,
                       ": the port is taken, or the host is not an address of this machine"));
    }
    exposer_->RegisterCollectable(metrics_);
    exposer_->RegisterCollectable(named_streams_);
    exposer_->RegisterCollectable(usage_);
    spdlog::info("metrics on http://{}{}/metrics", host, exposer_->GetListeningPorts().front());
    return absl::OkStatus();
  }

  // Health and reflection, and the service if there is one. Returns the address with its port.
  absl::StatusOr<std::string> Serve(const char* flag, const std::string& address,
                                    const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                    grpc::Service* service) {
    VMAFD_ASSIGN_OR_RETURN(const std::string host, HostOf(flag, address));
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(address, credentials, &port);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // Reflection takes a thread for each of its calls.
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(32));
    const std::pair<const char*, int> settings[] = {
        // Else a second daemon would silently share the port.
        {GRPC_ARG_ALLOW_REUSEPORT, 0},
        {GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, 2 * options_.max_connections},
        {GRPC_ARG_MAX_CONNECTION_IDLE_MS, kIdleConnectionMilliseconds},
        {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, options_.timeouts.opening.count()},
        {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
        {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000}};
    for (const auto& [name, value] : settings) builder.AddChannelArgument(name, value);
    for (const auto& [name, value] : Keepalive(options_.keepalive_time.count()))
      builder.AddChannelArgument(name, value);
    if (service != nullptr) {
      for (const auto& [name, value] : kChannelTuning) builder.AddChannelArgument(name, value);
      builder.RegisterService(service);
    }
    std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
    if (server == nullptr) {
      return absl::UnavailableError(
          absl::StrCat(flag, ": cannot listen on ", address,
                       ": the port is taken, or the host is not this machine"));
    }
    const MutexLock lock(servers_mutex_);
    Report(*servers_.emplace_back(std::move(server)));
    return absl::StrCat(host, port);
  }

  void Report(grpc::Server& server) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(servers_mutex_) {
    const bool alive = !lost_ && !stuck_;
    const bool ready = alive && !draining_;
    grpc::HealthCheckServiceInterface& health = *server.GetHealthCheckService();
    health.SetServingStatus("", ready);
    health.SetServingStatus(v1::ScoringService::service_full_name(), ready);
    health.SetServingStatus(kLiveness, alive);
  }

  std::vector<grpc::Server*> Servers() {
    const MutexLock lock(servers_mutex_);
    std::vector<grpc::Server*> servers;
    servers.reserve(servers_.size());
    for (const auto& server : servers_) servers.push_back(server.get());
    return servers;
  }

  void ReportHealth() {
    const MutexLock lock(servers_mutex_);
    for (const auto& server : servers_) Report(*server);
  }

  // Each job has a thread of its own, so that a file or a lock that is stuck stops no other.
  void StartWatching() {
    watchers_.push_back(RunEvery(kTick, [this] {
      for (const auto& call : calls_.All()) call->Enforce(options_.timeouts);
      ++rounds_of_timeouts_;
    }));
    watchers_.push_back(KeepReloading("tls", [this] { return tls_.Reload(); }));
    watchers_.push_back(KeepReloading("tokens", [this] { return tokens_.Reload(); }));
    watchers_.push_back(KeepReloading("principals", [this] { return principals_.Reload(); }));
    watchers_.push_back(RunEvery(Seconds(1), [this] { metrics_->SampleBusyTime(); }));
    // An opening may be waiting for its turn on a busy device.
    liveness_->Watch("opening or closing sessions", [this] {
      const std::optional<uint64_t> ended = slow_tasks_.progress();
      return ended ? std::optional(*ended + metrics_->batches()) : std::nullopt;
    });
    liveness_->Watch("answering requests", [this] { return quick_tasks_.progress(); });
    // Each round takes the lock of every call, and the scheduler's.
    liveness_->Watch("attending to sessions", [this] { return rounds_of_timeouts_.load(); });
    watchers_.push_back(RunEvery(liveness_->time_between_looks(), [this] { CheckLiveness(); }));
  }

  std::jthread KeepReloading(const char* files, std::function<absl::Status()> reload) {
    return RunEvery(kReloadTime,
                    [this, files, reload = std::move(reload), last = absl::OkStatus()]() mutable {
                      const absl::Status before = std::exchange(last, reload());
                      metrics_->SetReloadFailing(files, !last.ok());
                      if (last != before && !last.ok()) spdlog::warn("{}", last.message());
                    });
  }

  void CheckLiveness() {
    const std::string work = liveness_->Look(RealTime());
    if (stuck_.exchange(!work.empty()) == !work.empty()) return;
    ReportHealth();
    work.empty() ? spdlog::info("the daemon makes progress again")
                 : spdlog::error("the daemon makes no progress in {}", work);
  }

  absl::StatusOr<Principal> Identify(const grpc::CallbackServerContext& context) const {
    VMAFD_ASSIGN_OR_RETURN(const Caller caller, tokens_.Authenticate(context));
    return principals_.table()->Find(caller);
  }

  // Each uses only those above it.
  const DaemonOptions options_;
  TlsFiles tls_;
  TokenList tokens_;
  PrincipalFile principals_;
  const std::shared_ptr<NamedStreams> named_streams_;
  // Why the device is lost. It is written once, before `lost_` is set.
  absl::Status loss_;
  std::atomic<bool> lost_ = false;
  std::atomic<bool> stuck_ = false;
  std::atomic<bool> draining_ = false;
  std::atomic<uint64_t> rounds_of_timeouts_ = 0;
  std::optional<Liveness> liveness_;
  std::string socket_;
  std::shared_ptr<Metrics> metrics_;
  std::unique_ptr<Engine> engine_;
  std::shared_future<std::unique_ptr<Decoders>> decoders_;
  std::unique_ptr<RegionLender> lender_;
  std::shared_ptr<PrincipalUsage> usage_;
  Calls calls_;
  TaskPool slow_tasks_{calls_.max_calls()};
  TaskPool quick_tasks_{4};
  std::optional<Service> service_;
  std::unique_ptr<prometheus::Exposer> exposer_;
  Mutex servers_mutex_;
  std::vector<std::unique_ptr<grpc::Server>> servers_ ABSL_GUARDED_BY(servers_mutex_);
  std::vector<std::jthread> watchers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonOptions& options) {
  auto daemon = std::make_unique<RunningDaemon>(options);
  VMAFD_RETURN_IF_ERROR(daemon->Run());
  return daemon;
}

}  // namespace vmafd
