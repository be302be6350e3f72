#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "client/cli/input/video_tags.h"

namespace vmafd {

struct Y4mHeader {
  Format format;
  bool alpha = false;
  VideoTags tags = {VideoTags::kY4m};
};

// `tags` is the header's line after its signature.
absl::StatusOr<Y4mHeader> ParseY4mHeader(std::string_view tags);

}  // namespace vmafd
