#include "media/decode/software_decoder.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <set>

#include "base/status.h"
#include "base/text.h"
#include "media/decode/ffmpeg.h"
#include "media/decode/gap_finder.h"

namespace vmafd {
namespace {

// What a decoder's threads reach through its context.
struct Findings : FfmpegErrors {
  GapFinder gaps;
};

int GetWatchedBuffer(AVCodecContext* context, AVFrame* frame, int flags) {
  const int result = Av().avcodec_default_get_buffer2(context, frame, flags);
  auto& findings = static_cast<Findings&>(*static_cast<FfmpegErrors*>(context->opaque));
  if (result >= 0) findings.gaps.Watch(reinterpret_cast<int64_t>(frame->opaque), *frame);
  return result;
}

absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError("the stream needs more memory than its opening reserved");
}

class SoftwareDecoder final : public Decoder {
 public:
  explicit SoftwareDecoder(Manner manner) : manner_(manner) {}

  absl::Status Open(const SoftwareDecoderOrder& order, const AVCodecParameters* parameters,
                    bool leave_grain_out) {
    const AVCodecDescriptor* known = Av().avcodec_descriptor_get_by_name(order.codec.name.c_str());
    const AVCodec* codec = known != nullptr && known->type == AVMEDIA_TYPE_VIDEO
                               ? Av().avcodec_find_decoder(known->id)
                               : nullptr;
    if (codec == nullptr) return Invalid("there is no decoder for ", Quoted(order.codec.name));
    context_.reset(Av().avcodec_alloc_context3(codec));
    if (context_ == nullptr || frame_ == nullptr) return OutOfMemory();
    if (parameters != nullptr) {
      if (Av().avcodec_parameters_to_context(context_.get(), parameters) < 0) return OutOfMemory();
    } else {
      VMAFD_RETURN_IF_ERROR(Describe(order));
    }
    context_->opaque = static_cast<FfmpegErrors*>(&findings_);
    context_->thread_count = manner_ == Manner::kFast ? order.threads : 1;
    context_->flags |= AV_CODEC_FLAG_BITEXACT | AV_CODEC_FLAG_UNALIGNED | AV_CODEC_FLAG_COPY_OPAQUE;
    // A decoder that hands the grain over does not apply it.
    if (leave_grain_out) context_->export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN;
    if (codec->id == AV_CODEC_ID_HEVC) context_->get_buffer2 = GetWatchedBuffer;
    const int result = Av().avcodec_open2(context_.get(), codec, nullptr);
    findings_.Clear();
    if (result >= 0) return absl::OkStatus();
    return Invalid("the decoder of ", order.codec.name, " refuses it: ", FfmpegErrorText(result));
  }

  absl::Status Decode(const NumberedPacket* packet, PictureSink sink) override {
    FfmpegPointer<AVPacket> coded;
    if (packet != nullptr) {
      // To FFmpeg, an empty packet would be the end.
      if (packet->data.empty() && packet->origin == nullptr) return absl::OkStatus();
      if (latest_ < 0) first_time_ = packet->time;
      latest_ = packet->number;
      lacks_references_ = first_time_ && packet->time && *packet->time < *first_time_;
      coded = ToFfmpeg(*packet);
      if (coded == nullptr) return OutOfMemory();
    }
    VMAFD_RETURN_IF_ERROR(Judge(Av().avcodec_send_packet(context_.get(), coded.get())));
    // Some decoders never stop failing once they have been given the end.
    for (int failures = 0; failures < kMostFailures;) {
      const int result = Av().avcodec_receive_frame(context_.get(), frame_.get());
      const bool drained = result == AVERROR(EAGAIN) || result == AVERROR_EOF;
      VMAFD_RETURN_IF_ERROR(Judge(drained ? 0 : result));
      if (drained) break;
      if (result < 0) {
        ++failures;
      } else {
        VMAFD_RETURN_IF_ERROR(Deliver(sink));
      }
    }
    return absl::OkStatus();
  }

 private:
  static constexpr int kMostFailures = 64;

  absl::Status Describe(const SoftwareDecoderOrder& order) {
    context_->width = order.format.size.width;
    context_->height = order.format.size.height;
    context_->codec_tag = order.codec.tag;
    context_->bits_per_coded_sample = order.codec.bits_per_sample;
    const std::string& configuration = order.codec.configuration;
    if (configuration.empty()) return absl::OkStatus();
    context_->extradata =
        static_cast<uint8_t*>(Av().av_mallocz(configuration.size() + AV_INPUT_BUFFER_PADDING_SIZE));
    if (context_->extradata == nullptr) return OutOfMemory();
    std::ranges::copy(configuration, context_->extradata);
    context_->extradata_size = static_cast<int>(configuration.size());
    return absl::OkStatus();
  }

  // Null if there is no memory.
  static FfmpegPointer<AVPacket> ToFfmpeg(const NumberedPacket& packet) {
    const auto* origin = static_cast<const AVPacket*>(packet.origin.get());
    FfmpegPointer<AVPacket> coded(origin != nullptr ? Av().av_packet_clone(origin)
                                                    : Av().av_packet_alloc());
    if (coded == nullptr) return nullptr;
    if (origin == nullptr) {
      if (Av().av_new_packet(coded.get(), static_cast<int>(packet.data.size())) < 0) return nullptr;
      std::ranges::copy(packet.data, coded->data);
    }
    if (!packet.configuration.empty()) {
      uint8_t* side = Av().av_packet_new_side_data(coded.get(), AV_PKT_DATA_NEW_EXTRADATA,
                                                   packet.configuration.size());
      if (side == nullptr) return nullptr;
      std::ranges::copy(packet.configuration, side);
    }
    coded->flags = packet.key ? AV_PKT_FLAG_KEY : 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): FFmpeg only hands it on, to the packet's frame.
    coded->opaque = reinterpret_cast<void*>(packet.number);
    return coded;
  }

  // Takes a call's result, and what FFmpeg has logged meanwhile.
  absl::Status Judge(int result) {
    if (result == AVERROR(ENOMEM)) return OutOfMemory();
    if (result < 0) findings_.Add(FfmpegErrorText(result));
    const std::string error = findings_.first();
    if (error.empty()) return absl::OkStatus();
    if (manner_ == Manner::kFast) return absl::DataLossError("it is damaged: " + error);
    findings_.Clear();
    if (!lacks_references_) first_damaged_ = std::min(first_damaged_, latest_);
    return absl::OkStatus();
  }

  absl::Status Deliver(PictureSink sink) {
    const AVFrame& frame = *frame_;
    const auto packet = reinterpret_cast<int64_t>(frame.opaque);
    std::optional<int64_t> flawed = findings_.gaps.FirstWithGapUpTo(packet);
    if (frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0)
      flawed = flawed.value_or(packet);
    if (flawed && manner_ == Manner::kFast) return absl::DataLossError("it is damaged");
    if (flawed) first_damaged_ = std::min(first_damaged_, *flawed);
    return sink({.packet = packet,
                 .format = FormatOf(frame.format, {frame.width, frame.height}),
                 .planes = {frame.data[0], frame.data[1], frame.data[2]},
                 .strides = {frame.linesize[0], frame.linesize[1], frame.linesize[2]},
                 .damaged = packet >= first_damaged_,
                 .origin = &frame});
  }

  const Manner manner_;
  // The decoder's threads write here, so it outlives the context.
  Findings findings_;
  FfmpegPointer<AVCodecContext> context_;
  const FfmpegPointer<AVFrame> frame_{Av().av_frame_alloc()};
  int64_t latest_ = -1;
  std::optional<int64_t> first_time_;
  // Whether the latest packet is shown before the first, and so may refer to what never came.
  bool lacks_references_ = false;
  int64_t first_damaged_ = INT64_MAX;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Decoder>> OpenSoftwareDecoder(const SoftwareDecoderOrder& order,
                                                             const AVCodecParameters* parameters,
                                                             bool leave_grain_out) {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  auto decoder = std::make_unique<SoftwareDecoder>(order.manner);
  VMAFD_RETURN_IF_ERROR(decoder->Open(order, parameters, leave_grain_out));
  return decoder;
}

absl::StatusOr<std::vector<std::string>> SoftwareCodecs() {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  // The first needs a pixel format that no packet has, and the second's packets hold pointers.
  constexpr AVCodecID kNotForPackets[] = {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME};
  std::set<std::string> names;
  void* position = nullptr;
  while (const AVCodec* codec = Av().av_codec_iterate(&position)) {
    if (codec->type == AVMEDIA_TYPE_VIDEO && Av().av_codec_is_decoder(codec) != 0 &&
        std::ranges::count(kNotForPackets, codec->id) == 0)
      names.insert(Av().avcodec_get_name(codec->id));
  }
  return std::vector(names.begin(), names.end());
}

}  // namespace vmafd
