#include "server/run.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/status.h"
#include "media/worker/worker.h"
#include "proto/transport.h"
#include "server/daemon.h"
#include "server/flags.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// A thread that is stuck in the driver must not keep the process alive beyond this.
constexpr auto kStopGrace = std::chrono::seconds(10);

// Returns the signals that stop the daemon. Every thread inherits their mask, so only sigwait sees
// them.
sigset_t PrepareProcess() {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  KeepFreedMemory();
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A kernel that loads on its first use stalls every stream.
  setenv("CUDA_MODULE_LOADING", "EAGER", /*replace=*/0);
  return stop_signals;
}

absl::Status Serve(const std::vector<std::string>& arguments, const DeviceWrapper& wrap) {
  const sigset_t stop_signals = PrepareProcess();
  VMAFD_ASSIGN_OR_RETURN(DaemonOptions options, ReadFlags(arguments));
  options.wrap_device = wrap;
  std::atomic<bool> lost = false;
  options.on_device_lost = [&lost](const absl::Status& cause) {
    spdlog::critical("{}", cause.message());
    lost = true;
    kill(getpid(), SIGTERM);
  };
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Daemon> daemon, Daemon::Start(options));
  int signal = 0;
  sigwait(&stop_signals, &signal);
  const std::chrono::milliseconds drain_time =
      lost ? std::chrono::milliseconds(0) : options.drain_time;
  std::thread([drain_time] {
    std::this_thread::sleep_for(drain_time + kStopGrace);
    spdlog::critical("the daemon has not stopped in time");
    _exit(EXIT_FAILURE);
  }).detach();
  daemon->Stop(drain_time);
  if (!lost) return absl::OkStatus();
  // Releasing a lost device may never end.
  spdlog::error("stopped because the device failed");
  _exit(EXIT_FAILURE);
}

}  // namespace

int RunDaemon(const std::vector<std::string>& arguments, const DeviceWrapper& wrap) {
  if (arguments.size() == 2 && arguments[1] == kWorkerArgument) return RunDecodingWorker();
  const absl::Status status = Serve(arguments, wrap);
  if (!status.ok()) spdlog::error("{}", status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace vmafd
