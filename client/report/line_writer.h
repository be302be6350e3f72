// Reports on a job while it runs, with a line of JSON for each frame, window, warning and summary.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/unique_fd.h"
#include "client/job/observer.h"
#include "client/report/json.h"
#include "client/report/options.h"

namespace vmafd {

// Opens the file `options.lines` once the session is accepted, and writes each line at once. If
// that path is empty, every call does nothing. After a failure nothing more is written, and every
// call returns that failure.
class LineWriter final : public JobObserver {
 public:
  // `options` must outlive the writer.
  explicit LineWriter(const ReportOptions& options) : options_(options) {}

  absl::Status OnAccepted(const Acceptance& acceptance) override;
  absl::Status OnFrame(const FrameScores& scores, std::optional<double> time) override;
  absl::Status OnWarning(int rendition, std::string_view text) override;
  absl::Status OnRenditionEnd(int rendition, const RenditionResult& result) override;

 private:
  // Writes the statistics of the frames since the last window, if there are any.
  void CloseWindow(int rendition);
  void Write(const ReportJson& line);

  const ReportOptions& options_;
  UniqueFd file_;
  absl::Status status_;
  // For each rendition: the names of its scores, and the frames of its open window.
  std::vector<RenditionTerms> terms_;
  std::vector<std::vector<FrameScores>> windows_;
};

}  // namespace vmafd
