// Numbered pictures, named by a pattern such as frames/%04d.png.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace vmafd {

struct ImageSequence {
  // For FFmpeg, with every other percent sign doubled.
  std::string pattern;
  // The lowest number, and how many files follow each other from there.
  int64_t first = 0;
  int64_t count = 0;
  // The name of the next file, if that is missing although a later one is there. Else empty.
  std::string missing;
};

// Gives nothing unless the path's last part has %d or %0Nd. Fails if no file matches then.
absl::StatusOr<std::optional<ImageSequence>> FindImageSequence(const std::string& path);

}  // namespace vmafd
