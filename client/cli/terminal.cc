#include "client/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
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

std::string Bar(double share, const std::string& counts, double seconds) {
  constexpr int kWidth = 24;
  const auto left = static_cast<int64_t>(seconds * (1 - share) / std::max(share, 1e-9));
  return absl::StrFormat("[%-*s] %s%s", kWidth,
                         std::string(static_cast<size_t>(kWidth * share), '#'), counts,
                         share > 0 ? absl::StrFormat(", %d:%02d left", left / 60, left % 60) : "");
}

}  // namespace

std::string FramesBar(int64_t frames, std::optional<int64_t> total, double seconds) {
  const double rate = frames / seconds;
  if (total.value_or(0) <= 0 || frames > *total)
    return absl::StrFormat("%d frames, %.0f a second", frames, rate);
  return Bar(static_cast<double>(frames) / *total,
             absl::StrFormat("%d/%d frames, %.0f a second", frames, *total, rate), seconds);
}

std::string EncodesBar(double done, size_t total, int64_t frames, double seconds) {
  return Bar(std::clamp(done / static_cast<double>(std::max<size_t>(total, 1)), 0.0, 1.0),
             absl::StrFormat("%.0f/%d encodes, %.0f frames a second", std::floor(done + 1e-6),
                             total, frames / seconds),
             seconds);
}

void PrintWarning(std::string_view code, std::string_view text) {
  PrintMessage(absl::StrFormat("warning: %s [%s]", text, code));
}

void PrintMessage(std::string_view text) {
  PrintAsItIs(absl::StrFormat("vmafc: %s\n", OnOneLine(text)));
}

void PrintAsItIs(std::string text) { Show(std::move(text), /*is_bar=*/false); }

ProgressBar::ProgressBar(std::function<std::string(double)> line) {
  if (isatty(STDERR_FILENO) != 1) return;
  thread_ = StartTicker([line = std::move(line), start = std::chrono::steady_clock::now()] {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    Show(line(elapsed.count()), /*is_bar=*/true);
  });
}

ProgressBar::~ProgressBar() {
  thread_ = {};
  Show("", /*is_bar=*/false);
}

}  // namespace vmafd
