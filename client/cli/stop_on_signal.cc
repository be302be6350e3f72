#include "client/cli/stop_on_signal.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

namespace vmafd {
namespace {

// Only a disk or a device that hangs takes this long. Kubernetes kills after 30.
constexpr auto kLongestStop = std::chrono::seconds(20);

std::atomic<bool> has_results_to_save = false;
std::atomic<int> caught_signal = 0;
sem_t signal_has_come;

// A shell must see that the signal has ended the process, to end its loop too.
[[noreturn]] void EndBy(int number) {
  std::signal(number, SIG_DFL);
  raise(number);
  // Linux spares a container's first process.
  _exit(128 + number);
}

void OnSignal(int number) {
  if (!has_results_to_save || caught_signal.exchange(number) != 0) EndBy(number);
  sem_post(&signal_has_come);
}

}  // namespace

void EndOnSignal() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // nohup has it ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

void StopOnSignal(std::stop_source stop) {
  sem_init(&signal_has_come, /*pshared=*/0, /*value=*/0);
  // A signal handler may not request a stop, so this thread does it for the handler.
  std::thread([stop = std::move(stop)] {
    TEMP_FAILURE_RETRY(sem_wait(&signal_has_come));
    const std::jthread deadline([] {
      std::this_thread::sleep_for(kLongestStop);
      EndBy(caught_signal);
    });
    stop.request_stop();
  }).detach();
  has_results_to_save = true;
}

int CaughtSignal() { return caught_signal; }

}  // namespace vmafd
