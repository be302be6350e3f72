// vmafc's messages and its progress bar, which share standard error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace vmafd {

// These hand their text to StandardError(), and so never wait. Thread-safe.
// Prints one line that starts with "vmafc: ", in place of any bar.
void PrintMessage(std::string_view text);
void PrintAsItIs(std::string text);
void PrintWarning(std::string_view code, std::string_view text);

// Draws a line ten times a second, if standard error is a terminal. Destruction erases it.
class ProgressBar {
 public:
  // `line` gets the seconds so far, on a thread of the bar's.
  explicit ProgressBar(std::function<std::string(double seconds)> line);
  ~ProgressBar();

 private:
  std::jthread thread_;
};

// The line of a job. Without a total, it is only a count and a rate.
std::string FramesBar(int64_t frames, std::optional<int64_t> total, double seconds);
// The line of a batch. `done` includes shares of the encodes under way.
std::string EncodesBar(double done, size_t total, int64_t frames, double seconds);

}  // namespace vmafd
