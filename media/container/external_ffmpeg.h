// Has the user's own program ffmpeg decode an input, into a container of raw frames.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"
#include "media/container/origin.h"
#include "media/description.h"

namespace vmafd {

// Destruction kills the process. Not thread-safe.
class ExternalFfmpeg {
 public:
  // Runs the ffmpeg in `folder`. FFmpeg's libraries must have been loaded. If the options have an
  // orientation, it turns nothing. With `converts_changes`, it brings later frames to the pixel
  // format and the colour of the first.
  static absl::StatusOr<std::unique_ptr<ExternalFfmpeg>> Start(const std::string& folder,
                                                               const Origin& input,
                                                               const ReadOptions& options,
                                                               bool converts_changes);
  // Its container holds frames of one format.
  static absl::Status FormatChanges() {
    return absl::DataLossError(
        "its format changes, which is scored only without $VMAFD_FFMPEG_DIR");
  }
  ~ExternalFfmpeg();

  const Origin& output() const { return output_; }
  // Call this at the output's end. Waits for the process, and fails if that did.
  absl::Status Finish();
  // The first error that it has logged, even if it went on. Empty if there was none.
  std::string first_error() const;

 private:
  Origin output_;
  UniqueFd log_;
  pid_t process_ = 0;
  int exit_status_ = -1;
  std::jthread input_copier_;
};

}  // namespace vmafd
