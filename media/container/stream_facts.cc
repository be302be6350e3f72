#include "media/container/stream_facts.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "media/container/packet_index.h"
#include "media/decode/checked_decoder.h"
#include "media/decode/software_decoder.h"

namespace vmafd {
namespace {

using Packets = std::deque<FfmpegPointer<AVPacket>>;

bool HasParameterSets(const AVCodecParameters& stream) {
  return stream.codec_id == AV_CODEC_ID_H264 || stream.codec_id == AV_CODEC_ID_HEVC;
}

FfmpegPointer<AVCodecContext> ContextFor(const AVCodecParameters& stream) {
  FfmpegPointer<AVCodecContext> context(
      Av().avcodec_alloc_context3(Av().avcodec_find_decoder(stream.codec_id)));
  if (context != nullptr && Av().avcodec_parameters_to_context(context.get(), &stream) < 0)
    context.reset();
  return context;
}

// Null on failure.
FfmpegPointer<AVCodecParserContext> Parse(const AVCodecParameters& stream, const AVPacket& packet) {
  const FfmpegPointer<AVCodecContext> context = ContextFor(stream);
  FfmpegPointer<AVCodecParserContext> parser(Av().av_parser_init(stream.codec_id));
  if (context == nullptr || parser == nullptr) return nullptr;
  parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  uint8_t* rest = nullptr;
  int rest_bytes = 0;
  Av().av_parser_parse2(parser.get(), context.get(), &rest, &rest_bytes, packet.data, packet.size,
                        packet.pts, packet.dts, packet.pos);
  return parser;
}

// The first frame without its samples, from its headers alone: decoding a master's key frame takes
// as long as the GPU takes for 30 frames. Null if they do not tell.
FfmpegPointer<AVFrame> FrameOfHeaders(const AVCodecParameters& stream, const AVPacket& packet) {
  const FfmpegPointer<AVCodecContext> context = ContextFor(stream);
  const FfmpegPointer<AVCodecParserContext> parser = Parse(stream, packet);
  FfmpegPointer<AVFrame> frame(Av().av_frame_alloc());
  if (context == nullptr || parser == nullptr || frame == nullptr) return nullptr;
  // The decoder asks for a buffer once it has read the headers, and stops when it gets none.
  thread_local AVFrame* described = nullptr;
  described = frame.get();
  context->thread_count = 1;
  context->get_buffer2 = [](AVCodecContext* asking, AVFrame* wanted, int) {
    described->width = asking->width;
    described->height = asking->height;
    described->format = wanted->format;
    described->color_range = wanted->color_range;
    described->colorspace = wanted->colorspace;
    described->color_trc = wanted->color_trc;
    return AVERROR_EXIT;
  };
  if (Av().avcodec_open2(context.get(), nullptr, nullptr) < 0) return nullptr;
  Av().avcodec_send_packet(context.get(), &packet);
  if (parser->field_order > AV_FIELD_PROGRESSIVE) frame->flags |= AV_FRAME_FLAG_INTERLACED;
  return frame->format != AV_PIX_FMT_NONE ? std::move(frame) : nullptr;
}

// Returns false at the end.
absl::StatusOr<bool> ReadAhead(Demuxer& demuxer, Packets& read) {
  VMAFD_ASSIGN_OR_RETURN(FfmpegPointer<AVPacket> packet, demuxer.Read());
  if (packet == nullptr) return false;
  read.push_back(std::move(packet));
  return true;
}

// For a file whose header lists its frames. Null if that is not enough.
absl::StatusOr<FfmpegPointer<AVFrame>> PeekAtFirstFrame(Demuxer& demuxer, Packets& read,
                                                        StreamFacts& facts) {
  // The first frame is the earliest that is shown, within the reach of reordering.
  for (int shown = 0; shown <= kMostReordering / 2;) {
    VMAFD_ASSIGN_OR_RETURN(const bool more, ReadAhead(demuxer, read));
    if (!more) break;
    const AVPacket& packet = *read.back();
    if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    facts.first_time = std::min(facts.first_time.value_or(packet.pts), packet.pts);
    ++shown;
  }
  if (!facts.first_time || (read[0]->flags & AV_PKT_FLAG_KEY) == 0 ||
      *facts.first_time < read[0]->pts)
    return nullptr;
  return FrameOfHeaders(*facts.parameters, *read[0]);
}

absl::StatusOr<FfmpegPointer<AVFrame>> DecodeFirstFrame(Demuxer& demuxer, Packets& read,
                                                        StreamFacts& facts) {
  VMAFD_ASSIGN_OR_RETURN(
      const std::unique_ptr<Decoder> decoder,
      OpenSoftwareDecoder({.codec = facts.codec, .manner = Decoder::Manner::kCareful},
                          facts.parameters.get()));
  FfmpegPointer<AVFrame> first;
  const auto keep_first = [&](const DecodedPicture& picture) {
    if (first != nullptr || picture.packet < 0 || picture.packet >= std::ssize(read) ||
        (read[picture.packet]->flags & AV_PKT_FLAG_DISCARD) != 0)
      return absl::OkStatus();
    first.reset(Av().av_frame_clone(static_cast<const AVFrame*>(picture.origin)));
    facts.first_time.reset();
    if (read[picture.packet]->pts != AV_NOPTS_VALUE) facts.first_time = read[picture.packet]->pts;
    return absl::OkStatus();
  };
  for (int64_t number = 0, shown = 0;
       first == nullptr && shown < CheckedDecoder::kMostPacketsWithoutPicture; ++number) {
    if (number == std::ssize(read)) {
      VMAFD_ASSIGN_OR_RETURN(const bool more, ReadAhead(demuxer, read));
      if (!more) {
        VMAFD_RETURN_IF_ERROR(decoder->Decode(nullptr, keep_first));
        break;
      }
    }
    NumberedPacket packet =
        DescribePacket(FfmpegPointer<AVPacket>(Av().av_packet_clone(read[number].get())));
    packet.number = number;
    shown += packet.uses;
    VMAFD_RETURN_IF_ERROR(decoder->Decode(&packet, keep_first));
  }
  if (first != nullptr) return first;
  if (demuxer.end() == Demuxer::CutShort()) return demuxer.end();
  const std::string error = demuxer.errors().first();
  if (!error.empty()) return Invalid("FFmpeg failed: ", error);
  return absl::DataLossError("FFmpeg finds no frames in it");
}

std::string KnownName(const char* name) {
  return name == nullptr || std::string_view(name) == "unknown" ? "" : name;
}

VideoTags TagsOf(const Demuxer& demuxer, const AVFrame& first, const FrameShape& shape) {
  const std::string decoded = Av().av_get_pix_fmt_name(shape.decoded_pixel_format);
  const std::string scored = Av().av_get_pix_fmt_name(shape.pixel_format);
  VideoTags tags = {
      .kind = VideoTags::kDecoded,
      .full_range = first.color_range == AVCOL_RANGE_JPEG || decoded.starts_with("yuvj"),
      .interlaced = (first.flags & AV_FRAME_FLAG_INTERLACED) != 0,
      .matrix = KnownName(Av().av_color_space_name(first.colorspace)),
      .transfer = KnownName(Av().av_color_transfer_name(first.color_trc))};
  if (scored != decoded) tags.conversion = absl::StrCat(decoded, " to ", scored, ", by FFmpeg");
  if (IsRgb(first.format) && scored.starts_with("yuv")) {
    // That is how FFmpeg turns RGB into YUV.
    tags.matrix = "smpte170m";
    tags.full_range = scored.starts_with("yuvj");
  }
  AVStream& stream = *demuxer.stream();
  const AVRational rate = Av().av_guess_frame_rate(&demuxer.container(), &stream, nullptr);
  if (rate.num > 0 && rate.den > 0) tags.frame_rate = av_q2d(rate);
  if (stream.nb_frames > 0) {
    tags.frames = stream.nb_frames;
  } else if (tags.frame_rate && demuxer.container().duration > 0) {
    tags.frames = std::llround(*tags.frame_rate * demuxer.container().duration / AV_TIME_BASE);
  }
  return tags;
}

}  // namespace

absl::StatusOr<StreamFacts> LearnStreamFacts(Demuxer& demuxer, Packets& read) {
  const bool header_suffices = demuxer.lists_frames() && demuxer.stream()->r_frame_rate.num > 0 &&
                               HasParameterSets(*demuxer.stream()->codecpar);
  if (!header_suffices) VMAFD_RETURN_IF_ERROR(demuxer.Study());
  const AVCodecParameters& stream = *demuxer.stream()->codecpar;
  StreamFacts facts = {
      .codec = {Av().avcodec_get_name(stream.codec_id),
                std::string(stream.extradata, stream.extradata + stream.extradata_size),
                stream.codec_tag, stream.bits_per_coded_sample},
      .parameters = FfmpegPointer<AVCodecParameters>(Av().avcodec_parameters_alloc()),
      .time_unit = demuxer.stream()->time_base};
  if (facts.parameters == nullptr ||
      Av().avcodec_parameters_copy(facts.parameters.get(), &stream) < 0)
    return absl::ResourceExhaustedError("FFmpeg lacks memory");
  FfmpegPointer<AVFrame> first;
  if (header_suffices) {
    VMAFD_ASSIGN_OR_RETURN(first, PeekAtFirstFrame(demuxer, read, facts));
  }
  if (first == nullptr) {
    VMAFD_ASSIGN_OR_RETURN(first, DecodeFirstFrame(demuxer, read, facts));
  }
  facts.shape = FrameShape::For(*facts.parameters, *first);
  VMAFD_RETURN_IF_ERROR(Validate(facts.shape.format));
  facts.tags = TagsOf(demuxer, *first, facts.shape);
  return facts;
}

NumberedPacket DescribePacket(FfmpegPointer<AVPacket> packet) {
  NumberedPacket described;
  if (packet == nullptr) return described;
  if (packet->pts != AV_NOPTS_VALUE) described.time = packet->pts;
  described.key = (packet->flags & AV_PKT_FLAG_KEY) != 0;
  described.uses = (packet->flags & AV_PKT_FLAG_DISCARD) != 0 ? 0 : 1;
  described.origin_bytes = packet->size;
  described.origin = std::shared_ptr<AVPacket>(std::move(packet));
  return described;
}

bool IsCleanStart(const StreamFacts& facts, const AVPacket& packet) {
  if (!HasParameterSets(*facts.parameters)) return true;
  const FfmpegPointer<AVCodecParserContext> parser = Parse(*facts.parameters, packet);
  return parser != nullptr && parser->key_frame == 1 && parser->pict_type == AV_PICTURE_TYPE_I;
}

}  // namespace vmafd
