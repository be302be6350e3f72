// What an input says of itself, apart from its format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace vmafd {

// No tag changes how the samples are read.
struct VideoTags {
  enum Kind : uint8_t { kRaw, kY4m, kDecoded };

  Kind kind = kRaw;
  std::optional<double> frame_rate;
  // An estimate of the input's length, for showing progress.
  std::optional<int64_t> frames;
  bool full_range = false;
  bool interlaced = false;
  // The colour matrix and the transfer function, by FFmpeg's names. Empty if unknown.
  std::string matrix;
  std::string transfer;
  // What the decoder had to do to get a format that can be scored, or empty.
  std::string conversion;
};

}  // namespace vmafd
