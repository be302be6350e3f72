#include "server/run.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <thread>

#include "base/status.h"
#include "media/worker/worker.h"
#include "proto/transport.h"
#include "server/daemon.h"
#include "server/flags.h"
#include "server/logging.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// A thread that is stuck in the driver must not keep the process alive beyond this.
constexpr auto kStopGrace = std::chrono::seconds(9);
constexpr auto kLongestFlush = std::chrono::seconds(1);

// Returns the signals that stop the daemon. Every thread inherits their mask, so only sigwait sees
// them.
sigset_t PrepareProcess() {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // Files are read again by themselves, so SIGHUP has nothing to ask for.
  for (const int ignored : {SIGPIPE, SIGXFSZ, SIGHUP}) std::signal(ignored, SIG_IGN);
  KeepFreedMemory();
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // A kernel that loads on its first use stalls every stream.
  setenv("CUDA_MODULE_LOADING", "EAGER", /*replace=*/0);
  return stop_signals;
}

[[noreturn]] void FailNow() {
  // A reader who takes the log slowly must not keep the process alive either.
  std::thread([] {
    std::this_thread::sleep_for(kLongestFlush);
    _exit(EXIT_FAILURE);
  }).detach();
  FlushLog();
  _exit(EXIT_FAILURE);
}

// What the thread that waits for a signal shares. It lives as long as the process.
struct Stopping {
  // 0 until the flags are read, and once its device is lost.
  std::atomic<std::chrono::milliseconds> drain_time{};
  std::atomic<bool> device_is_lost = false;
  std::promise<void> signal;
};

// The body of a thread, which bounds the time from a signal to the end, whatever is stuck.
void AwaitSignal(sigset_t stop_signals, Stopping& stopping) {
  int signal = 0;
  sigwait(&stop_signals, &signal);
  stopping.signal.set_value();
  std::this_thread::sleep_for(stopping.drain_time.load() + kStopGrace);
  spdlog::critical("the daemon has not stopped in time");
  FailNow();
}

absl::Status Serve(const std::vector<std::string>& arguments, const DeviceWrapper& wrap) {
  static Stopping& stopping = *new Stopping;
  const std::future<void> signal = stopping.signal.get_future();
  std::thread(AwaitSignal, PrepareProcess(), std::ref(stopping)).detach();
  VMAFD_ASSIGN_OR_RETURN(DaemonOptions options, ReadFlags(arguments));
  options.wrap_device = wrap;
  options.on_device_lost = [](const absl::Status& cause) {
    spdlog::critical("{}", cause.message());
    stopping.device_is_lost = true;
    stopping.drain_time = std::chrono::milliseconds(0);
    kill(getpid(), SIGTERM);
  };
  stopping.drain_time = options.drain_time;
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Daemon> daemon, Daemon::Start(options));
  signal.wait();
  daemon->Stop(stopping.drain_time);
  if (!stopping.device_is_lost) return absl::OkStatus();
  // Releasing a lost device may never end.
  spdlog::error("stopped because the device failed");
  FailNow();
}

}  // namespace

int RunDaemon(const std::vector<std::string>& arguments, const DeviceWrapper& wrap) {
  if (arguments.size() == 2 && arguments[1] == kWorkerArgument) return RunDecodingWorker();
  const absl::Status status = Serve(arguments, wrap);
  if (!status.ok()) spdlog::error("{}", status.message());
  FlushLog();
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace vmafd
