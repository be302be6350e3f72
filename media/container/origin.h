#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/unique_fd.h"
#include "media/image_sequence.h"
#include "media/pipe.h"

namespace vmafd {

// Where a container's bytes come from.
struct Origin {
  // Sets `url`, and perhaps `folder`, so that a manifest finds its parts.
  void SetUrlOfFile(const std::string& path);
  // Whether any number of readers can each read it from its start.
  bool can_reopen() const { return file != nullptr || sequence.has_value(); }

  // Without `file` or `pipe`, what FFmpeg opens. With one, a hint of the format and the base of a
  // playlist's names.
  std::string url;
  // A regular file. It is read by place, from `start` on, so any number of readers may share it.
  std::shared_ptr<const UniqueFd> file;
  int64_t start = 0;
  std::shared_ptr<Pipe> pipe;
  // If set, `url` has its pattern.
  std::optional<ImageSequence> sequence;
  // A folder that `url` reaches by this descriptor, or null.
  std::shared_ptr<const UniqueFd> folder;
  // See ReadOptions.
  std::optional<int> stream;
  // Otherwise FFmpeg opens only files and pipes, whatever a playlist names.
  bool allow_network = false;
  // Ends a wait for a pipe or a server.
  std::stop_token stop;
};

}  // namespace vmafd
