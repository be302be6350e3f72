// One of FFmpeg's programs, running with its output in pipes.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"

namespace vmafd {

// Destruction kills it.
class Child {
 public:
  // Looks for `program` in $VMAFD_FFMPEG_DIR alone if that is set. Else on the PATH, and then where
  // `./dev ffmpeg` puts it. `input` becomes its standard input.
  static absl::StatusOr<std::unique_ptr<Child>> Start(const std::string& program,
                                                      std::vector<std::string> arguments,
                                                      int input);
  ~Child();

  // Whether it ended with status 0.
  bool Wait();

  UniqueFd out;
  // It does not block.
  UniqueFd err;

 private:
  pid_t id_ = 0;
  int status_ = -1;
};

}  // namespace vmafd
