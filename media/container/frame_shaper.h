// Makes a decoded frame into what is scored: cropped and turned as its container says, in a pixel
// format that can be scored.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "base/format.h"
#include "media/decode/ffmpeg.h"

namespace vmafd {

struct FrameShape {
  static FrameShape For(const AVCodecParameters& stream, const AVFrame& first);

  // Whether the frames are scored as they are decoded.
  bool is_plain() const {
    return pixel_format == decoded_pixel_format && format.size == decoded_size && !transposes &&
           !flips_across && !flips_down;
  }

  Size decoded_size;
  AVPixelFormat decoded_pixel_format = AV_PIX_FMT_NONE;
  // Top, bottom, left and right.
  std::array<int, 4> crop{};
  AVPixelFormat pixel_format = AV_PIX_FMT_NONE;
  // The flips follow the transposition.
  bool transposes = false;
  bool flips_across = false;
  bool flips_down = false;
  Format format;
};

// Not thread-safe.
class FrameShaper {
 public:
  explicit FrameShaper(const FrameShape& shape) : shape_(shape) {}

  // `out` takes the first planes of the result. The frame has the shape's decoded size and format.
  absl::Status Write(AVFrame& frame, std::span<uint8_t> out);

 private:
  const FrameShape shape_;
  FfmpegPointer<SwsContext> scaler_;
};

}  // namespace vmafd
