// Learns a picture's size, pixel format and colour from its headers, without decoding it.
#pragma once

#include "media/decode/ffmpeg.h"

namespace vmafd {

// Not thread-safe.
class HeaderReader {
 public:
  explicit HeaderReader(const AVCodecParameters& stream);

  // A frame without samples, for a key frame's packet. Null if its headers do not tell.
  FfmpegPointer<AVFrame> FrameOf(const AVPacket& packet);
  // The parser's view of a packet, until the next call. Null if the codec has no parser.
  const AVCodecParserContext* Parse(const AVPacket& packet);
  // The rate that the headers so far state, or 0.
  double frame_rate() const;

 private:
  // The parser has a context of its own, since it writes there what the decoder would too.
  FfmpegPointer<AVCodecContext> parsed_;
  FfmpegPointer<AVCodecParserContext> parser_;
  FfmpegPointer<AVCodecContext> decoder_;
  bool decoder_is_open_ = false;
};

}  // namespace vmafd
