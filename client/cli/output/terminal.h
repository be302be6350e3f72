// Messages and the progress bar on standard error, and the signals that end a run early.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string_view>
#include <thread>

namespace vmafd {

// One line, in place of any bar. Thread-safe.
void Tell(std::string_view text);

// While this lives, the first SIGINT or SIGTERM requests the stop, and a second ends the process.
class Watch {
 public:
  // The bar shows only on a terminal, and then only if `shows_bar`.
  Watch(std::stop_source stop, const std::atomic<int64_t>& frames, std::optional<int64_t> total,
        bool shows_bar);
  ~Watch();

  // The signal that came, or 0.
  static int signal();

 private:
  std::jthread thread_;
};

}  // namespace vmafd
