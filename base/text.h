#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace vmafd {

// Quotes text from outside for a message or a log: escaped, and cut if it is long.
std::string Quoted(std::string_view text);

// Reads a file of at most `limit` bytes.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

}  // namespace vmafd
