#include "media/signatures.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "media/decode/ffmpeg.h"

namespace vmafd {
namespace {

using namespace std::string_view_literals;

bool StartsWithAny(std::string_view head, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view one) { return head.starts_with(one); });
}

}  // namespace

bool IsContainer(std::string_view head) {
  if (StartsWithAny(
          head, {"\x1a\x45\xdf\xa3"sv, "DKIF\0\0"sv, "OggS\0\2"sv, "FLV\1"sv, "nut/multi"sv,
                 "\x06\x0e\x2b\x34\x02\x05"sv, "\0\0\1\xba"sv, "G@\x11\x10\0"sv, "G@\0\x10\0"sv}))
    return true;
  if (head.size() < 9) return false;
  const std::string_view box = head.substr(4, 4);
  return (head.starts_with("RIFF") && head[8] == 'A') ||
         (head[0] == 0 &&
          (box == "ftyp" || box == "styp" || box == "moov" || box == "mdat" || box == "wide"));
}

bool MayBeCoded(std::string_view head) {
  // A unit of a transport stream, or of Blu-ray's longer kind, with a low stream number.
  for (const size_t place : {0, 4}) {
    if (head.size() > place + 1 && head[place] == 'G' && (head[place + 1] & 0xae) == 0) return true;
  }
  // Start codes, AV1, Dirac, DNxHD and ASF; then pictures; then manifests.
  return StartsWithAny(head, {"\0\0\1"sv,     "\0\0\0\1"sv,
                              "\x12\0"sv,     "BBCD"sv,
                              "\0\0\2\x80"sv, "\x30\x26\xb2\x75"sv,
                              "\x89PNG"sv,    "\xff\xd8\xff"sv,
                              "\xff\x0a"sv,   "\xff\x4f\xff\x51"sv,
                              "\0\0\0\x0c"sv, "GIF8"sv,
                              "RIFF"sv,       "II*\0"sv,
                              "MM\0*"sv,      "SDPX"sv,
                              "XPDS"sv,       "v/1\1"sv,
                              "P5\n"sv,       "P6\n"sv,
                              "#EXTM3U"sv,    "<?xml"sv,
                              "<MPD"sv});
}

bool FfmpegRecognises(std::string head) {
  if (!LoadFfmpeg().ok()) return false;
  const int size = static_cast<int>(head.size());
  head.append(AVPROBE_PADDING_SIZE, '\0');
  // The true name would earn points by its ending alone. A playlist needs this one.
  const AVProbeData data = {"input.m3u8", reinterpret_cast<uint8_t*>(head.data()), size};
  int score = 0;
  const AVInputFormat* format = Av().av_probe_input_format3(&data, /*is_opened=*/1, &score);
  if (format == nullptr || score < AVPROBE_SCORE_RETRY) return false;
  // These are not sure before the first picture's end, though they have found its headers whole.
  const std::string_view name = format->name;
  return score > AVPROBE_SCORE_RETRY || name == "mpegvideo" || name == "jpeg_pipe";
}

}  // namespace vmafd
