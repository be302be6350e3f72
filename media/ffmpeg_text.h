// Picks values out of the text that FFmpeg's programs print.
#pragma once

#include <string_view>

#include "absl/strings/ascii.h"

namespace vmafd {

// The word that follows the first `key` in the line. Empty if there is no such key.
inline std::string_view WordAfter(std::string_view line, std::string_view key) {
  const size_t start = line.find(key);
  if (start == std::string_view::npos) return "";
  line = absl::StripLeadingAsciiWhitespace(line.substr(start + key.size()));
  return line.substr(0, line.find_first_of(" ,"));
}

}  // namespace vmafd
