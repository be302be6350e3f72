#pragma once

#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace vmafd {

// The lines of a file that users edit, whichever editor saved it: without a byte-order mark, blank
// lines, or the white space around each line. CR, LF and CRLF all end a line.
inline std::vector<std::string_view> TextLines(std::string_view text) {
  std::vector<std::string_view> lines = absl::StrSplit(
      absl::StripPrefix(text, "\xef\xbb\xbf"), absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  for (std::string_view& line : lines) line = absl::StripAsciiWhitespace(line);
  return lines;
}

}  // namespace vmafd
