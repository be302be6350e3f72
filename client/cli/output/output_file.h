// Writing a log, whole or not at all.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace vmafd {

// Finds out before the work whether its result could be written, and changes nothing.
absl::Status CheckWritable(const std::string& path);

// A regular file is replaced only once all of the text is stored. Pipes and devices are written to.
absl::Status WriteWhole(const std::string& path, std::string_view text);

// If it fails, errno says why.
bool WriteAll(int fd, std::string_view text);

bool IsStandardOutput(const std::string& path);
// Whether both name one existing regular file.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace vmafd
