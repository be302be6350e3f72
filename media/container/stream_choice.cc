#include "media/container/stream_choice.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>

#include "absl/strings/numbers.h"
#include "base/status.h"

namespace vmafd {
namespace {

StreamSummary Summarise(const AVStream& stream) {
  const AVCodecParameters& coded = *stream.codecpar;
  StreamSummary summary = {Av().avcodec_get_name(coded.codec_id),
                           {coded.width, coded.height},
                           coded.bit_rate,
                           (stream.disposition & AV_DISPOSITION_DEFAULT) != 0};
  const AVDictionaryEntry* listed =
      Av().av_dict_get(stream.metadata, "variant_bitrate", nullptr, 0);
  if (int32_t rate = 0; listed != nullptr && absl::SimpleAtoi(listed->value, &rate))
    summary.bits_per_second = rate;
  return summary;
}

// What tells a main picture from its poster, its preview and its alpha channel.
auto Standing(const AVStream& stream) {
  const AVCodecParameters& coded = *stream.codecpar;
  return std::tuple{stream.nb_frames != 1, int64_t{coded.width} * coded.height,
                    FormatOf(coded.format, {}).chroma != Chroma::kMono};
}

// Phones save a photograph as many small pictures, which only together are the photograph.
bool IsTile(const AVFormatContext& container, const AVStream* stream) {
  return std::ranges::any_of(
      std::span(container.stream_groups, container.nb_stream_groups),
      [&](const AVStreamGroup* group) {
        return group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID && group->nb_streams > 1 &&
               std::ranges::count(std::span(group->streams, group->nb_streams), stream) > 0;
      });
}

}  // namespace

std::vector<AVStream*> VideoStreamsOf(const AVFormatContext& container) {
  std::vector<AVStream*> videos;
  for (AVStream* stream : std::span(container.streams, container.nb_streams)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0)
      videos.push_back(stream);
  }
  return videos;
}

bool IsManifest(const AVFormatContext& container) {
  const std::string_view name = container.iformat->name;
  return name == "hls" || name == "dash";
}

absl::StatusOr<StreamChoice> ChooseStream(const AVFormatContext& container,
                                          std::optional<int> wanted) {
  const std::vector<AVStream*> videos = VideoStreamsOf(container);
  if (videos.empty()) return Invalid("FFmpeg finds no video in it");
  StreamChoice choice;
  for (const AVStream* stream : videos) choice.streams.push_back(Summarise(*stream));
  if (wanted) {
    if (*wanted >= std::ssize(videos)) {
      return absl::OutOfRangeError(
          absl::StrCat("it has no video stream ", *wanted, ", only ", ToString(choice.streams)));
    }
    choice.chosen = *wanted;
    return choice;
  }
  const auto rank = [&](int i) {
    return std::tuple{Standing(*videos[i]), choice.streams[i].is_default,
                      choice.streams[i].bits_per_second};
  };
  for (int i = 0; i < std::ssize(videos); ++i) {
    if (IsTile(container, videos[i])) {
      return absl::OutOfRangeError(
          "its picture is a grid of tiles, which FFmpeg's program can join into a PNG file");
    }
    if (rank(i) > rank(choice.chosen)) choice.chosen = i;
  }
  // A manifest's rungs all show one picture.
  if (IsManifest(container)) return choice;
  const bool is_default = choice.streams[choice.chosen].is_default;
  for (int i = 0; i < std::ssize(videos); ++i) {
    const bool is_alike = Standing(*videos[i]) == Standing(*videos[choice.chosen]);
    const bool has_claim = choice.streams[i].is_default ? is_alike || !is_default : is_alike;
    choice.is_doubtful |= i != choice.chosen && has_claim;
  }
  return choice;
}

}  // namespace vmafd
