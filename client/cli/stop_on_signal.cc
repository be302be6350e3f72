#include "client/cli/stop_on_signal.h"

#include <atomic>
#include <csignal>
#include <utility>

#include "client/cli/ticker.h"

namespace vmafd {
namespace {

std::atomic<int> caught_signal = 0;

void SetHandler(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace

StopOnSignal::StopOnSignal(std::stop_source stop) : stop_(std::move(stop)) {
  SetHandler([](int number) { caught_signal = number; });
  thread_ = StartTicker([this] { StopIfCaught(); });
}

StopOnSignal::~StopOnSignal() {
  thread_ = {};
  SetHandler(SIG_DFL);
  StopIfCaught();
}

int StopOnSignal::caught() { return caught_signal; }

void StopOnSignal::StopIfCaught() {
  if (caught_signal != 0) stop_.request_stop();
}

}  // namespace vmafd
