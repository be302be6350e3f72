// Parses the values of vmafc's flags. An error says what the value must be.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/options.h"

namespace vmafd {

// A decimal integer, or after 0x a hexadecimal one.
absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most);
// The same, from 0 to kMaxFrameIndex.
absl::StatusOr<int64_t> ParseCount(const std::string& text);
// The same, or -1, which libvmaf's users give for no limit. That becomes 0.
absl::StatusOr<int64_t> ParseLimit(const std::string& text);
// Any such integer, so that -1 has all bits set.
absl::StatusOr<int64_t> ParseMask(const std::string& text);
// A number or a fraction above 0.
absl::StatusOr<double> ParseRate(const std::string& text);
// WIDTHxHEIGHT.
absl::StatusOr<Size> ParseSize(const std::string& text);
// WIDTHxHEIGHT+LEFT+TOP.
absl::StatusOr<Crop> ParseCrop(const std::string& text);
// WIDTH:HEIGHT, or one number.
absl::StatusOr<double> ParseAspect(const std::string& text);
// A multiple of 90 from -270 to 270. The result is not negative.
absl::StatusOr<int> ParseRightAngle(const std::string& text);
// "frames" or "fields".
absl::StatusOr<Deinterlace> ParseDeinterlace(const std::string& text);
// "progressive", "top" or "bottom".
absl::StatusOr<FieldOrder> ParseFieldOrder(const std::string& text);
// FIRST-LAST, which includes both, or FIRST-.
absl::StatusOr<ClipRange> ParseRange(const std::string& text);
// Indices of frames, with commas between. The result is sorted, and has each once.
absl::StatusOr<std::vector<int64_t>> ParseFrameList(const std::string& text);
// Numbers from 0 to 100, with commas between.
absl::StatusOr<std::vector<double>> ParsePercentiles(const std::string& text);
// The format that -w, -h, -p and -b describe.
absl::StatusOr<Format> RawFormat(Size size, const std::string& name, std::optional<int> depth);
// The value of --raw, as 1280x720:420:10 or 1280x720:nv12.
absl::StatusOr<Format> ParseRaw(const std::string& text);

}  // namespace vmafd
