#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "base/unique_fd.h"
#include "media/pipe.h"

namespace vmafd {

// Where a container's bytes come from.
struct Origin {
  // Without `file` or `pipe`, what FFmpeg opens. With one, a hint of the format and the base of a
  // playlist's names.
  std::string url;
  // A regular file. It is read by place, from `start` on, so any number of readers may share it.
  std::shared_ptr<const UniqueFd> file;
  int64_t start = 0;
  std::shared_ptr<Pipe> pipe;
  // Otherwise FFmpeg opens only files and pipes, whatever a playlist names.
  bool allow_network = false;
  // Ends a wait for a pipe or a server.
  std::stop_token stop;
};

}  // namespace vmafd
