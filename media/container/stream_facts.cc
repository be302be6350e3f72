#include "media/container/stream_facts.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "media/colour_tags.h"
#include "media/container/bitstream_extras.h"
#include "media/container/header_reader.h"
#include "media/container/packet_index.h"
#include "media/container/stream_choice.h"
#include "media/decode/checked_decoder.h"
#include "media/decode/software_decoder.h"

namespace vmafd {
namespace {

using Packets = std::deque<FfmpegPointer<AVPacket>>;

bool HasParameterSets(const AVCodecParameters& stream) {
  return stream.codec_id == AV_CODEC_ID_H264 || stream.codec_id == AV_CODEC_ID_HEVC;
}

// Returns false at the end.
absl::StatusOr<bool> ReadAhead(Demuxer& demuxer, Packets& read) {
  VMAFD_ASSIGN_OR_RETURN(FfmpegPointer<AVPacket> packet, demuxer.Read());
  if (packet == nullptr) return false;
  read.push_back(std::move(packet));
  return true;
}

// The first frame without its samples, for a file whose header lists its frames: decoding a
// master's key frame takes as long as the GPU takes for 30 frames. Null if the headers are not
// enough.
absl::StatusOr<FfmpegPointer<AVFrame>> PeekAtFirstFrame(Demuxer& demuxer, Packets& read,
                                                        StreamFacts& facts) {
  // The first frame is the earliest that is shown, within the reach of reordering.
  for (size_t next = 0, shown = 0; shown <= kMostReordering / 2; ++next) {
    if (next == read.size()) VMAFD_RETURN_IF_ERROR(ReadAhead(demuxer, read).status());
    if (next == read.size()) break;
    const AVPacket& packet = *read[next];
    if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    facts.first_time = std::min(facts.first_time.value_or(packet.pts), packet.pts);
    ++shown;
  }
  if (!facts.first_time || (read[0]->flags & AV_PKT_FLAG_KEY) == 0 ||
      *facts.first_time < read[0]->pts)
    return nullptr;
  return HeaderReader(*facts.parameters).FrameOf(*read[0]);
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

bool HoldsStills(const Demuxer& demuxer) {
  const AVFormatContext& container = demuxer.container();
  const std::string_view name = container.iformat->name;
  if (name.starts_with("image2") || name.ends_with("_pipe")) return true;
  const AVDictionaryEntry* brand = Av().av_dict_get(container.metadata, "major_brand", nullptr, 0);
  constexpr std::string_view kBrandsOfPictures[] = {"avif", "avis", "heic", "heix", "mif1"};
  return demuxer.stream()->nb_frames == 1 &&
         (name == "gif" ||
          (brand != nullptr && std::ranges::count(kBrandsOfPictures, brand->value) > 0));
}

void DescribeRate(const Demuxer& demuxer, VideoDescription& description) {
  AVFormatContext& container = demuxer.container();
  AVStream& stream = *demuxer.stream();
  const AVRational rate = Av().av_guess_frame_rate(&container, &stream, nullptr);
  if (rate.num > 0 && rate.den > 0) description.frame_rate = av_q2d(rate);
  description.rate_is_assumed =
      (container.iformat->flags & AVFMT_NOTIMESTAMPS) != 0 && stream.codecpar->framerate.num <= 0;
  if (stream.nb_frames > 0) {
    description.frames = stream.nb_frames;
  } else if (description.frame_rate && container.duration > 0) {
    description.frames = std::llround(*description.frame_rate * container.duration / AV_TIME_BASE);
  }
  if (description.coded_as_fields && description.frame_rate) *description.frame_rate /= 2;
  if (description.coded_as_fields && description.frames) *description.frames /= 2;
  if (description.is_stills) description.frame_rate.reset();
}

// Film on a disc or in a broadcast has flags that repeat fields, and states the rate after them.
absl::Status FindPulldown(Demuxer& demuxer, Packets& read, StreamFacts& facts) {
  constexpr size_t kPacketsOfEvidence = 12;
  HeaderReader headers(*facts.parameters);
  double fields = 0;
  size_t count = 0;
  for (; count < kPacketsOfEvidence; ++count) {
    if (count == read.size()) VMAFD_RETURN_IF_ERROR(ReadAhead(demuxer, read).status());
    const AVCodecParserContext* parser =
        count < read.size() ? headers.Parse(*read[count]) : nullptr;
    if (parser == nullptr) break;
    fields += std::max(parser->repeat_pict + 1, 2);
  }
  if (fields <= 2.0 * static_cast<double>(count) || headers.frame_rate() <= 0)
    return absl::OkStatus();
  // The usual patterns show a frame for 2.5, 4 or 5 fields. A rarer repeat leaves the rate unknown.
  const double fields_a_frame = std::round(2 * fields / static_cast<double>(count)) / 2;
  VideoDescription& description = facts.description;
  description.has_pulldown = true;
  description.fields = FieldOrder::kProgressive;
  description.frame_rate = 2 * headers.frame_rate() / fields_a_frame;
  description.rate_is_assumed = fields_a_frame == 2;
  return absl::OkStatus();
}

// What the parser says of the first packet's fields.
struct FieldHints {
  // Set if the picture is one field.
  std::optional<FieldOrder> first_field;
  bool tells_of_fields = false;
};

FieldHints FieldHintsOf(const AVCodecParameters& stream, const AVPacket& packet) {
  if (!HasParameterSets(stream))
    return {.tells_of_fields = stream.codec_id == AV_CODEC_ID_MPEG2VIDEO};
  HeaderReader headers(stream);
  const AVCodecParserContext* parser = headers.Parse(packet);
  if (parser == nullptr) return {};
  FieldHints hints = {.tells_of_fields =
                          parser->field_order > AV_FIELD_PROGRESSIVE || parser->repeat_pict > 1};
  // H.264's decoder weaves by itself.
  if (stream.codec_id != AV_CODEC_ID_HEVC) return hints;
  if (parser->picture_structure == AV_PICTURE_STRUCTURE_TOP_FIELD)
    hints.first_field = FieldOrder::kTopFirst;
  if (parser->picture_structure == AV_PICTURE_STRUCTURE_BOTTOM_FIELD)
    hints.first_field = FieldOrder::kBottomFirst;
  return hints;
}

// `first` is the first picture, which may be a field.
void DescribePictures(const Demuxer& demuxer, AVFrame& first,
                      std::optional<Orientation> orientation, std::optional<FieldOrder> first_field,
                      StreamFacts& facts) {
  VideoDescription& description = facts.description;
  if ((first.flags & AV_FRAME_FLAG_INTERLACED) != 0) {
    description.fields = (first.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0
                             ? FieldOrder::kTopFirst
                             : FieldOrder::kBottomFirst;
  }
  if (first_field) {
    description.fields = *first_field;
    description.coded_as_fields = true;
    first.height *= 2;
  }
  const RotationTag tag = RotationTagOf(*facts.parameters, first);
  description.tagged_rotation = tag.degrees;
  description.orientation = orientation.value_or(tag.orientation);
  const FrameShape& shape = facts.shape =
      FrameShape::For(*facts.parameters, first, description.orientation);
  description.first = shape.TraitsOf(first);
  // No format of still pictures has a studio range for grey.
  if (description.is_stills && description.first.model == ColourModel::kGrey)
    description.first.colour = FilledIn(description.first.colour, {.range = ColourRange::kFull});
  description.container_crop = shape.crop;
  const std::string decoded = Av().av_get_pix_fmt_name(shape.decoded_pixel_format);
  description.pixel_format = decoded;
  if (shape.pixel_format != shape.decoded_pixel_format && !IsRgb(shape.pixel_format)) {
    description.pixel_conversion =
        absl::StrCat(decoded, " to ", Av().av_get_pix_fmt_name(shape.pixel_format), ", by FFmpeg");
  }
  const AVRational aspect =
      Av().av_guess_sample_aspect_ratio(&demuxer.container(), demuxer.stream(), &first);
  if (aspect.num > 0 && aspect.den > 0)
    description.sample_aspect = av_q2d(shape.orientation.transposes ? av_inv_q(aspect) : aspect);
}

}  // namespace

ChangedTraits StreamFacts::ChangeIn(const FrameShape& now, const AVFrame& frame) const {
  PictureTraits traits = now.TraitsOf(frame);
  if (traits.model == description.first.model) {
    traits.colour = FilledIn(traits.colour, description.first.colour);
  } else if (description.is_stills && traits.model == ColourModel::kGrey) {
    traits.colour = FilledIn(traits.colour, {.range = ColourRange::kFull});
  }
  return traits == description.first ? nullptr : std::make_shared<const PictureTraits>(traits);
}

absl::StatusOr<StreamFacts> LearnStreamFacts(Demuxer& demuxer,
                                             std::optional<Orientation> orientation,
                                             std::optional<FieldOrder> first_field, Packets& read) {
  const bool header_suffices = demuxer.lists_frames() && demuxer.stream()->r_frame_rate.num > 0 &&
                               HasParameterSets(*demuxer.stream()->codecpar);
  if (!header_suffices) VMAFD_RETURN_IF_ERROR(demuxer.Study());
  const AVCodecParameters& stream = *demuxer.stream()->codecpar;
  StreamFacts facts = {
      .description = {.kind = VideoDescription::kDecoded,
                      .container = demuxer.container().iformat->name,
                      .codec = Av().avcodec_get_name(stream.codec_id),
                      .is_manifest = IsManifest(demuxer.container()),
                      .choice = demuxer.choice(),
                      .is_stills = HoldsStills(demuxer)},
      .codec = {Av().avcodec_get_name(stream.codec_id),
                std::string(stream.extradata, stream.extradata + stream.extradata_size),
                stream.codec_tag, stream.bits_per_coded_sample},
      .parameters = FfmpegPointer<AVCodecParameters>(Av().avcodec_parameters_alloc()),
      .time_unit = demuxer.stream()->time_base};
  if (facts.parameters == nullptr ||
      Av().avcodec_parameters_copy(facts.parameters.get(), &stream) < 0)
    return FfmpegLacksMemory();

  VMAFD_ASSIGN_OR_RETURN(const bool has_packets, ReadAhead(demuxer, read));
  BitstreamExtras extras;
  FieldHints hints;
  if (has_packets) {
    extras = FindExtras(facts.codec, {reinterpret_cast<const char*>(read[0]->data),
                                      static_cast<size_t>(read[0]->size)});
    hints = FieldHintsOf(stream, *read[0]);
  }
  facts.description.film_grain = extras.film_grain;
  FfmpegPointer<AVFrame> first;
  if (has_packets && header_suffices && !extras.orientation && !hints.tells_of_fields) {
    VMAFD_ASSIGN_OR_RETURN(first, PeekAtFirstFrame(demuxer, read, facts));
  }
  if (first == nullptr) {
    VMAFD_ASSIGN_OR_RETURN(first, DecodeFirstFrame(demuxer, read, facts));
  }
  DescribePictures(demuxer, *first, orientation, first_field ? first_field : hints.first_field,
                   facts);
  VMAFD_RETURN_IF_ERROR(Validate(facts.shape.format));
  DescribeRate(demuxer, facts.description);
  if (hints.tells_of_fields && stream.codec_id != AV_CODEC_ID_HEVC)
    VMAFD_RETURN_IF_ERROR(FindPulldown(demuxer, read, facts));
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
  HeaderReader headers(*facts.parameters);
  const AVCodecParserContext* parser = headers.Parse(packet);
  return parser != nullptr && parser->key_frame == 1 && parser->pict_type == AV_PICTURE_TYPE_I;
}

}  // namespace vmafd
