// vmafc's messages and its progress bar, which share standard error.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace vmafd {

// These two hand their text to StandardError(), and so never wait. Thread-safe.
// Prints one line that starts with "vmafc: ", in place of any bar.
void PrintMessage(std::string_view text);
void PrintAsItIs(std::string text);

// Draws a bar ten times a second, if standard error is a terminal. Destruction erases the bar.
class ProgressBar {
 public:
  // Without a total, the bar is only a count and a rate.
  explicit ProgressBar(std::optional<int64_t> total_frames);
  ~ProgressBar();

  // Thread-safe.
  void set_frames(int64_t frames) { frames_ = frames; }

 private:
  std::atomic<int64_t> frames_ = 0;
  std::jthread thread_;
};

}  // namespace vmafd
