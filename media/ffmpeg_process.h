// Runs one of FFmpeg's programs as a child process, with its output in pipes.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"

namespace vmafd {

// Destruction kills the process. Not thread-safe.
class FfmpegProcess {
 public:
  // Looks for `program` in $VMAFD_FFMPEG_DIR alone if that is set. Else on the PATH, and then where
  // `./dev ffmpeg` puts it. The descriptor `input` becomes its standard input, unless it is -1.
  static absl::StatusOr<std::unique_ptr<FfmpegProcess>> Start(const std::string& program,
                                                              std::vector<std::string> arguments,
                                                              int input);
  ~FfmpegProcess();

  // Waits for the process to end, and returns whether its exit status was 0.
  bool Wait();

  // The process's standard output, and its standard error. Reads of `err` do not block.
  UniqueFd out;
  UniqueFd err;

 private:
  pid_t id_ = 0;
  int status_ = -1;
};

}  // namespace vmafd
