#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "base/unique_fd.h"

namespace vmafd {

// Where a container's bytes come from.
struct Origin {
  // Without `file`, what FFmpeg opens. With it, a hint of the format and the base of a playlist's
  // names.
  std::string url;
  std::shared_ptr<const UniqueFd> file;
  // A regular file is read by place, from `start` on, so any number of readers may share it.
  bool is_regular = false;
  int64_t start = 0;
  // The bytes that have been taken from a pipe already.
  std::string head;
  // Otherwise FFmpeg opens only files and pipes, whatever a playlist names.
  bool allow_network = false;
  // Ends a wait for a pipe or a server.
  std::stop_token stop;
};

}  // namespace vmafd
