// The values that vmafc's flags take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command_line.h"

namespace vmafd {

// In C's syntax, as libvmaf takes it.
absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most);
// Also cut to 32 unsigned bits, as libvmaf does, so that -1 has all of them set.
absl::StatusOr<int64_t> ParseUnsigned(const std::string& text);
// A number or a fraction above 0.
absl::StatusOr<double> ParseRate(const std::string& text);
absl::StatusOr<Size> ParseSize(const std::string& text);
absl::StatusOr<Crop> ParseCrop(const std::string& text);
absl::StatusOr<FrameRange> ParseRange(const std::string& text);
absl::StatusOr<std::vector<double>> ParsePercentiles(const std::string& text);
absl::StatusOr<Format> RawFormat(Size size, const std::string& name, std::optional<int> depth);
absl::StatusOr<Format> ParseRaw(const std::string& text);

}  // namespace vmafd
