// Reports on a job while it runs, with a line of JSON for each frame, window, warning and summary.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/io/background_writer.h"
#include "client/job/observer.h"
#include "client/report/json.h"
#include "client/report/options.h"

namespace vmafd {

// Writes each line to `options.lines` at once, from a thread of its own. If that path is empty,
// every call does nothing. An old file is emptied only when the first frame has its scores.
//
// After a failure nothing more is written, and later calls return it. Lines wait in memory for a
// slow reader. If that is full and the reader has stalled, they are given up and the job goes on.
class LineWriter final : public JobObserver {
 public:
  static constexpr size_t kMostWaitingBytes = size_t{64} << 20;

  // `options` must outlive the writer. `stop` shortens its waits.
  LineWriter(const ReportOptions& options, const PipeLimits& limits, std::stop_token stop)
      : options_(options), limits_(limits), stop_(std::move(stop)) {}

  absl::Status OnAccepted(const Acceptance& acceptance) override;
  absl::Status OnFrame(const FrameScores& scores, std::optional<double> time) override;
  absl::Status OnWarning(int rendition, const Remark& warning) override;
  absl::Status OnRenditionEnd(int rendition, const RenditionResult& result) override;
  // Waits until the reader has every line, and closes the file. Fails if any is lost.
  absl::Status Finish(const Patience& patience);

 private:
  // Writes the statistics of the frames since the last window, if there are any.
  void CloseWindow(int rendition);
  void Open();
  void Write(const ReportJson& line);
  void WriteText(std::string text);

  const ReportOptions& options_;
  const PipeLimits limits_;
  const std::stop_token stop_;
  // Null until the file is opened. The lines so far are held meanwhile.
  std::unique_ptr<BackgroundWriter> writer_;
  std::string held_;
  absl::Status status_;
  bool has_given_up_ = false;
  // For each rendition: the names of its scores, and the frames of its open window.
  std::vector<RenditionTerms> terms_;
  std::vector<std::vector<FrameScores>> windows_;
};

}  // namespace vmafd
