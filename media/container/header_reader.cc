#include "media/container/header_reader.h"

#include <cstdint>
#include <utility>

namespace vmafd {
namespace {

// Null on failure.
FfmpegPointer<AVCodecContext> ContextFor(const AVCodecParameters& stream) {
  FfmpegPointer<AVCodecContext> context(
      Av().avcodec_alloc_context3(Av().avcodec_find_decoder(stream.codec_id)));
  if (context != nullptr && Av().avcodec_parameters_to_context(context.get(), &stream) < 0)
    context.reset();
  return context;
}

// The decoder runs on the calling thread, and its `opaque` is taken by the log.
thread_local AVFrame* described = nullptr;

// A decoder asks for a buffer once it has read the headers, and stops when it gets none.
int DescribeAndRefuse(AVCodecContext* asking, AVFrame* wanted, int /*flags*/) {
  described->width = asking->width;
  described->height = asking->height;
  described->format = wanted->format;
  described->sample_aspect_ratio = wanted->sample_aspect_ratio;
  described->color_range = wanted->color_range;
  described->colorspace = wanted->colorspace;
  described->color_trc = wanted->color_trc;
  described->color_primaries = wanted->color_primaries;
  return AVERROR_EXIT;
}

}  // namespace

HeaderReader::HeaderReader(const AVCodecParameters& stream)
    : parsed_(ContextFor(stream)),
      parser_(Av().av_parser_init(stream.codec_id)),
      decoder_(ContextFor(stream)) {
  if (parser_ != nullptr) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

const AVCodecParserContext* HeaderReader::Parse(const AVPacket& packet) {
  if (parsed_ == nullptr || parser_ == nullptr) return nullptr;
  uint8_t* rest = nullptr;
  int rest_bytes = 0;
  Av().av_parser_parse2(parser_.get(), parsed_.get(), &rest, &rest_bytes, packet.data, packet.size,
                        packet.pts, packet.dts, packet.pos);
  return parser_.get();
}

double HeaderReader::frame_rate() const {
  return parsed_ != nullptr && parsed_->framerate.den > 0 ? av_q2d(parsed_->framerate) : 0;
}

FfmpegPointer<AVFrame> HeaderReader::FrameOf(const AVPacket& packet) {
  FfmpegPointer<AVFrame> frame(Av().av_frame_alloc());
  if (frame == nullptr || decoder_ == nullptr || decoder_->codec == nullptr) return nullptr;
  if (decoder_->codec_id == AV_CODEC_ID_AV1) {
    // Its decoder has buffers of its own, but its parser tells as much.
    if (const AVCodecParserContext* parser = Parse(packet);
        parser != nullptr && parser->width > 0) {
      frame->width = parser->width;
      frame->height = parser->height;
      frame->format = parser->format;
      frame->color_range = parsed_->color_range;
      frame->colorspace = parsed_->colorspace;
      frame->color_trc = parsed_->color_trc;
      frame->color_primaries = parsed_->color_primaries;
    }
  } else if ((decoder_->codec->capabilities & AV_CODEC_CAP_DR1) != 0) {
    if (!decoder_is_open_) {
      decoder_->thread_count = 1;
      decoder_->get_buffer2 = DescribeAndRefuse;
      decoder_is_open_ = Av().avcodec_open2(decoder_.get(), nullptr, nullptr) >= 0;
      if (!decoder_is_open_) return nullptr;
    }
    described = frame.get();
    Av().avcodec_send_packet(decoder_.get(), &packet);
    Av().avcodec_flush_buffers(decoder_.get());
  }
  return frame->format != AV_PIX_FMT_NONE ? std::move(frame) : nullptr;
}

}  // namespace vmafd
