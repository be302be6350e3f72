#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace vmafd {

// What an input says of itself beside its format. None of it changes how samples are read.
struct VideoTags {
  enum Kind : uint8_t { kRaw, kY4m, kDecoded };

  Kind kind = kRaw;
  std::optional<double> frame_rate;
  // An estimate.
  std::optional<int64_t> frames;
  bool full_range = false;
  bool interlaced = false;
  // FFmpeg's names, or empty.
  std::string matrix;
  std::string transfer;
  // What the decoder had to do to get a format that can be scored, or empty.
  std::string conversion;
};

}  // namespace vmafd
