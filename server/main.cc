// vmafd: scores video quality for many clients on one device.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/log/initialize.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "proto/transport.h"
#include "server/daemon.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:50051", "HOST:PORT for gRPC. Port 0 takes a free one.");
ABSL_FLAG(std::string, metrics_listen, "127.0.0.1:9464", "HOST:PORT for /metrics. Empty for none.");
ABSL_FLAG(std::string, model_dir, "", "A folder of model files, searched before the usual ones.");
ABSL_FLAG(std::string, backend, "auto", "auto, cuda or cpu.");
ABSL_FLAG(std::optional<int>, device, std::nullopt, "Which GPU to use. The default is 0.");
ABSL_FLAG(uint32_t, threads, 0, "Threads of the CPU back end. 0 for one on each core.");
ABSL_FLAG(uint32_t, pinned_reserve_mib, 1024, "Pinned memory to take at the start, on a GPU.");
ABSL_FLAG(uint32_t, device_reserve_mib, 2048, "GPU memory to take at the start.");
ABSL_FLAG(uint32_t, shared_memory_mib, 8192,
          "The most memory to share with clients on this host. 0 for none.");
ABSL_FLAG(std::string, shared_memory_socket, "",
          "The path of the Unix socket that lends shared memory. Empty for an abstract one.");
ABSL_FLAG(int32_t, kernel_sample_ms, 250,
          "Time the kernels of one batch this often. -1 for never.");
ABSL_FLAG(uint32_t, drain_seconds, 20, "How long sessions may go on after SIGTERM or SIGINT.");
ABSL_FLAG(bool, separate_buffers, false,
          "Give each buffer an allocation of its own, for sanitizers. Slow.");

namespace vmafd {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

absl::StatusOr<DaemonOptions> ReadFlags() {
  DaemonOptions options{
      .listen = absl::GetFlag(FLAGS_listen),
      .metrics_listen = absl::GetFlag(FLAGS_metrics_listen),
      .shared_memory_socket = absl::GetFlag(FLAGS_shared_memory_socket),
      .shared_memory_bytes = absl::GetFlag(FLAGS_shared_memory_mib) * kMiB,
      .drain_time = std::chrono::seconds(absl::GetFlag(FLAGS_drain_seconds)),
      .device = {.gpu = absl::GetFlag(FLAGS_device),
                 .threads = static_cast<int>(absl::GetFlag(FLAGS_threads))},
      .engine = {
          .model_folders = ModelStore::StandardFolders(absl::GetFlag(FLAGS_model_dir)),
          .memory = {absl::GetFlag(FLAGS_pinned_reserve_mib) * kMiB,
                     absl::GetFlag(FLAGS_device_reserve_mib) * kMiB, 256 * kMiB,
                     absl::GetFlag(FLAGS_separate_buffers)},
          .sample_interval = std::chrono::milliseconds(absl::GetFlag(FLAGS_kernel_sample_ms))}};
  VMAFD_ASSIGN_OR_RETURN(options.device.backend, ParseBackend(absl::GetFlag(FLAGS_backend)));
  VMAFD_RETURN_IF_ERROR(ModelStore::CheckFolder(absl::GetFlag(FLAGS_model_dir)));
  return options;
}

absl::Status Serve() {
  // Every thread inherits this, so only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  KeepFreedMemory();
  // A kernel that loads on its first use stalls every stream.
  setenv("CUDA_MODULE_LOADING", "EAGER", /*replace=*/0);

  VMAFD_ASSIGN_OR_RETURN(DaemonOptions options, ReadFlags());
  std::atomic<bool> lost = false;
  options.on_device_lost = [&lost](const absl::Status& cause) {
    spdlog::critical("{}", cause.message());
    lost = true;
    kill(getpid(), SIGTERM);
  };
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Daemon> daemon, Daemon::Start(options));
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  daemon.reset();
  return lost ? absl::UnavailableError("stopped because the device failed") : absl::OkStatus();
}

}  // namespace
}  // namespace vmafd

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("scores video quality for clients over gRPC");
  absl::SetFlagsUsageConfig(
      {.contains_help_flags =
           [](std::string_view file) { return file.ends_with("server/main.cc"); },
       .version_string = [] { return std::string(vmafd::kVersion) + "\n"; }});
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  absl::InitializeLog();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("vmafd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  const absl::Status status = rest.size() > 1
                                  ? vmafd::Invalid("unexpected argument ", vmafd::Quoted(rest[1]))
                                  : vmafd::Serve();
  if (!status.ok()) spdlog::error("{}", status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
