// Makes a decoded frame into a planar picture, cropped and turned as its container says.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "media/decode/ffmpeg.h"
#include "media/description.h"

namespace vmafd {

// How frames of one size and pixel format are shaped.
struct FrameShape {
  // The frame need have no samples.
  static FrameShape For(const AVCodecParameters& stream, const AVFrame& frame,
                        Orientation orientation);

  bool Fits(const AVFrame& frame) const {
    return decoded_size == Size{frame.width, frame.height} && decoded_pixel_format == frame.format;
  }
  // Whether the frames can be scored as they are decoded.
  bool is_plain() const {
    return pixel_format == decoded_pixel_format && !IsRgb(pixel_format) && !crop &&
           orientation.is_upright();
  }
  // Of a frame that fits.
  PictureTraits TraitsOf(const AVFrame& frame) const;

  Size decoded_size;
  AVPixelFormat decoded_pixel_format = AV_PIX_FMT_NONE;
  std::optional<Crop> crop;
  AVPixelFormat pixel_format = AV_PIX_FMT_NONE;
  Orientation orientation;
  Format format;
};

// What the container or else the frame says of turning it.
struct RotationTag {
  int degrees = 0;
  // Upright unless the angle is a right one.
  Orientation orientation;
};
RotationTag RotationTagOf(const AVCodecParameters& stream, const AVFrame& frame);

// A frame whose even and odd rows are the two fields'. Both have one size and pixel format.
absl::StatusOr<FfmpegPointer<AVFrame>> Woven(const AVFrame& top, const AVFrame& bottom);

// Not thread-safe.
class FrameShaper {
 public:
  // `out` takes the first planes of the result. The frame fits the shape.
  absl::Status Write(AVFrame& frame, const FrameShape& shape, std::span<uint8_t> out);

 private:
  FfmpegPointer<SwsContext> scaler_;
};

}  // namespace vmafd
