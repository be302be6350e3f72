// The lines of JSON that tell of a run while it goes on.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/unique_fd.h"
#include "client/cli/output/result.h"

namespace vmafd {

// Each line is written at once. Without a file, every call does nothing. Not thread-safe.
class LineWriter {
 public:
  LineWriter(const CommandLine& command, const Acceptance& acceptance);

  void OnFrame(const FrameScores& scores, double time);
  void OnWarning(int rendition, const std::string& text);
  void OnEnd(int rendition, const RenditionResult& result);
  // Of the file. After a failure nothing more is written.
  const absl::Status& status() const { return status_; }

 private:
  void CloseWindow(int rendition);
  void Write(const char* type, int rendition, const std::string& members);

  const CommandLine& command_;
  UniqueFd file_;
  absl::Status status_;
  // For each rendition: its columns as JSON, and the frames of its open window.
  std::vector<std::vector<std::string>> names_;
  std::vector<std::vector<FrameScores>> windows_;
};

}  // namespace vmafd
