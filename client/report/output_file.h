// Writes a result file whole or not at all. The path "-" is standard output.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/report/text_sink.h"

namespace vmafd {

// Finds out before the work whether its result could be written, and changes nothing.
absl::Status CheckWritable(const std::string& path);

// Stores what `write` gives to its sink. The text goes into a draft beside a regular file, which
// the draft replaces once it is whole. Pipes, devices and files in a read-only folder are written
// in place.
absl::Status WriteWhole(const std::string& path, absl::FunctionRef<void(TextSink)> write);
absl::Status WriteWhole(const std::string& path, std::string_view text);

// Writes all of the text to a descriptor. If that fails, errno says why.
bool WriteAll(int fd, std::string_view text);

// Whether the path is "-", or another name of the file that standard output is.
bool IsStandardOutput(const std::string& path);
// Whether both paths name one existing regular file.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace vmafd
