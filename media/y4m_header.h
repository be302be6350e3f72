// Parses the line that starts a Y4M file.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "media/description.h"

namespace vmafd {

struct Y4mHeader {
  VideoDescription description = {VideoDescription::kY4m};
  // Whether each frame ends with an alpha plane, which is not scored.
  bool alpha = false;
};

// `tags` is the header's line after its signature.
absl::StatusOr<Y4mHeader> ParseY4mHeader(std::string_view tags);

}  // namespace vmafd
