#include "client/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/io/background_writer.h"
#include "base/mutex.h"
#include "client/cli/ticker.h"
#include "client/report/score_text.h"

namespace vmafd {
namespace {

constexpr char kClearLine[] = "\r\033[K";

Mutex line_mutex;
bool bar_shown ABSL_GUARDED_BY(line_mutex) = false;

void Show(std::string text, bool is_bar) {
  const MutexLock lock(line_mutex);
  if (std::exchange(bar_shown, is_bar) || is_bar) text.insert(0, kClearLine);
  if (!text.empty()) StandardError().Offer(std::move(text));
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

}  // namespace

void PrintMessage(std::string_view text) {
  PrintAsItIs(absl::StrFormat("vmafc: %s\n", OnOneLine(text)));
}

void PrintAsItIs(std::string text) { Show(std::move(text), /*is_bar=*/false); }

ProgressBar::ProgressBar(std::optional<int64_t> total_frames) {
  if (isatty(STDERR_FILENO) != 1) return;
  thread_ = StartTicker([this, total_frames, start = std::chrono::steady_clock::now()] {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    Show(Bar(frames_, total_frames, elapsed.count()), /*is_bar=*/true);
  });
}

ProgressBar::~ProgressBar() {
  thread_ = {};
  Show("", /*is_bar=*/false);
}

}  // namespace vmafd
