#include "server/daemon.h"

#include "absl/strings/escaping.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "engine/fingerprint.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "prometheus/exposer.h"
#include "proto/convert.h"
#include "proto/transport.h"
#include "server/score_reactor.h"
#include "spdlog/spdlog.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd {
namespace {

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

class RunningDaemon final : public Daemon, public v1::ScoringService::CallbackService {
 public:
  explicit RunningDaemon(const DaemonOptions& options) : drain_time_(options.drain_time) {}

  ~RunningDaemon() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() + drain_time_);
  }

  absl::Status StartEngine(const DaemonOptions& options) {
    std::string why_cpu;
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Device> device, OpenDevice(options.device, &why_cpu));
    if (!why_cpu.empty()) spdlog::warn("scoring on the CPU: {}", why_cpu);
    spdlog::info("vmafd {} on {} ({})", kVersion, BackendName(device->backend()), device->name());
    metrics_ = std::make_shared<Metrics>(*device, options.on_device_lost);
    EngineOptions engine = options.engine;
    // Only a GPU's allocators stall other sessions.
    if (device->backend() == Backend::kCpu)
      engine.memory.pinned_reserve = engine.memory.device_reserve = 0;
    VMAFD_ASSIGN_OR_RETURN(engine_, Engine::Create(std::move(device), engine, metrics_.get()));
    metrics_->Watch(*engine_);
    if (engine_->models().Versions().empty()) {
      spdlog::warn("no models are installed: run `./dev models`, or set --model_dir");
    }
    if (options.shared_memory_bytes == 0) return absl::OkStatus();
    socket_ = options.shared_memory_socket;
    if (socket_.empty()) socket_ = "@vmafd-" + absl::BytesToHexString({RandomToken().data(), 16});
    VMAFD_ASSIGN_OR_RETURN(lender_,
                           RegionLender::Start(socket_, options.shared_memory_bytes, *engine_));
    return absl::OkStatus();
  }

  absl::Status ServeMetrics(const std::string& address) {
    if (address.empty()) return absl::OkStatus();
    VMAFD_ASSIGN_OR_RETURN(const std::string host, HostOf("--metrics_listen", address));
    try {
      exposer_ = std::make_unique<prometheus::Exposer>(
          host == "localhost:" ? "127.0.0.1:" + address.substr(host.size()) : address);
    } catch (const std::exception&) {
      return absl::UnavailableError(
          absl::StrCat("cannot serve metrics on ", address,
                       ": the port is taken, or the host is not an address of this machine"));
    }
    exposer_->RegisterCollectable(metrics_);
    spdlog::info("metrics on http://{}{}/metrics", host, exposer_->GetListeningPorts().front());
    return absl::OkStatus();
  }

  absl::Status ServeScores(const std::string& address) {
    VMAFD_ASSIGN_OR_RETURN(const std::string host, HostOf("--listen", address));
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // Else a second daemon would silently share the port.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    for (const auto& [name, value] : kChannelTuning) builder.AddChannelArgument(name, value);
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat(
          "cannot listen on ", address, ": the port is taken, or the host is not this machine"));
    }
    server_->GetHealthCheckService()->SetServingStatus(v1::ScoringService::service_full_name(),
                                                       true);
    spdlog::info("listening on {}{}", host, port);
    return absl::OkStatus();
  }

  grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* ScoreStream(
      grpc::CallbackServerContext* context) override {
    return StartScoreReactor({*engine_, *metrics_, lender_.get(), slow_tasks_, copy_tasks_},
                             context->peer());
  }

  grpc::ServerUnaryReactor* GetCapabilities(grpc::CallbackServerContext* context,
                                            const v1::GetCapabilitiesRequest*,
                                            v1::GetCapabilitiesResponse* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    // Listing the models reads folders.
    slow_tasks_.Post([this, response, reactor] {
      response->set_version(kVersion);
      response->set_backend(ToProto(engine_->device().backend()));
      response->set_device(engine_->device().name());
      response->set_fingerprint(ArithmeticFingerprint());
      for (const std::string& name : Engine::MetricNames()) response->add_features(name);
      for (const std::string& version : engine_->models().Versions()) response->add_models(version);
      response->set_max_side(kMaxSide);
      response->set_max_pixel_count(kMaxPixels);
      response->set_max_rendition_count(kMaxRenditions);
      response->set_max_message_bytes(kMaxMessageBytes);
      response->set_shared_memory_socket(socket_);
      reactor->Finish(grpc::Status::OK);
    });
    return reactor;
  }

 private:
  // Each uses only those above it.
  const std::chrono::milliseconds drain_time_;
  std::string socket_;
  std::shared_ptr<Metrics> metrics_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<RegionLender> lender_;
  TaskPool slow_tasks_{4};
  TaskPool copy_tasks_{4};
  std::unique_ptr<prometheus::Exposer> exposer_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonOptions& options) {
  auto daemon = std::make_unique<RunningDaemon>(options);
  VMAFD_RETURN_IF_ERROR(daemon->StartEngine(options));
  VMAFD_RETURN_IF_ERROR(daemon->ServeMetrics(options.metrics_listen));
  VMAFD_RETURN_IF_ERROR(daemon->ServeScores(options.listen));
  return daemon;
}

}  // namespace vmafd
