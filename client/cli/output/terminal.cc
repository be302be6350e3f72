#include "client/cli/output/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "absl/strings/str_format.h"

namespace vmafd {
namespace {

constexpr char kClearLine[] = "\r\033[K";

std::atomic<int> received = 0;
// Guards standard error, and whether the bar is on it.
std::mutex line_mutex;
bool bar_shown = false;

void Show(const std::string& text, bool is_bar) {
  const std::lock_guard lock(line_mutex);
  std::fputs(((std::exchange(bar_shown, is_bar) || is_bar ? kClearLine : "") + text).c_str(),
             stderr);
}

std::string Bar(int64_t frames, std::optional<int64_t> total, double seconds) {
  constexpr int kWidth = 24;
  const double rate = frames / seconds;
  if (total.value_or(0) <= 0 || frames > *total)
    return absl::StrFormat("%d frames, %.0f a second", frames, rate);
  const auto filled = static_cast<size_t>(kWidth * frames / *total);
  const auto left = static_cast<int64_t>((*total - frames) / std::max(rate, 1e-3));
  return absl::StrFormat("[%-*s] %d/%d frames, %.0f a second%s", kWidth, std::string(filled, '#'),
                         frames, *total, rate,
                         frames > 0 ? absl::StrFormat(", %d:%02d left", left / 60, left % 60) : "");
}

void Handle(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace

void Tell(std::string_view text) { Show(absl::StrFormat("vmafc: %s\n", text), /*is_bar=*/false); }

Watch::Watch(std::stop_source stop, const std::atomic<int64_t>& frames,
             std::optional<int64_t> total, bool shows_bar) {
  Handle([](int number) { received = number; });
  shows_bar &= isatty(STDERR_FILENO) == 1;
  thread_ = std::jthread([stop = std::move(stop), &frames, total,
                          shows_bar](const std::stop_token& done) mutable {
    const auto start = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, done, std::chrono::milliseconds(100),
                           [&] { return done.stop_requested(); })) {
      if (received != 0) stop.request_stop();
      if (shows_bar)
        Show(Bar(frames, total,
                 std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()),
             /*is_bar=*/true);
    }
  });
}

Watch::~Watch() {
  thread_ = {};
  Handle(SIG_DFL);
  Show("", /*is_bar=*/false);
}

int Watch::signal() { return received; }

}  // namespace vmafd
