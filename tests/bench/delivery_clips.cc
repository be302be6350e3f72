#include "tests/bench/delivery_clips.h"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "media/decode/ffmpeg.h"
#include "media/video_reader.h"
#include "tests/support/process.h"

// The product writes no container, so its table lacks these functions.
#define VMAFD_MUXER(name) reinterpret_cast<decltype(&::name)>(dlsym(library, #name))

namespace vmafd::bench {

void WriteRepeated(const std::string& from, int times, const std::string& to) {
  test::CodedClip clip = test::CodedClip::Read(from);
  std::vector<int64_t> shown(clip.packets.size());
  std::ranges::transform(clip.packets, shown.begin(),
                         [](const Packet& packet) { return *packet.time; });
  std::ranges::sort(shown);

  void* const library =
      dlopen("libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_LAZY);
  AVFormatContext* file = nullptr;
  CHECK_GE(VMAFD_MUXER(avformat_alloc_output_context2)(&file, nullptr, "mp4", to.c_str()), 0);
  AVStream& stream = *VMAFD_MUXER(avformat_new_stream)(file, nullptr);
  AVCodecParameters& parameters = *stream.codecpar;
  parameters.codec_type = AVMEDIA_TYPE_VIDEO;
  parameters.codec_id = AV_CODEC_ID_H264;
  parameters.width = clip.format.size.width;
  parameters.height = clip.format.size.height;
  parameters.extradata_size = static_cast<int>(clip.codec.configuration.size());
  parameters.extradata = static_cast<uint8_t*>(
      Av().av_mallocz(parameters.extradata_size + AV_INPUT_BUFFER_PADDING_SIZE));
  std::ranges::copy(clip.codec.configuration, parameters.extradata);
  stream.time_base = {1, 30};
  CHECK_GE(VMAFD_MUXER(avio_open)(&file->pb, to.c_str(), AVIO_FLAG_WRITE), 0);
  CHECK_GE(VMAFD_MUXER(avformat_write_header)(file, nullptr), 0);

  constexpr int kReordering = 2;
  const int64_t frame_time = stream.time_base.den / 30;
  const FfmpegPointer<AVPacket> out(Av().av_packet_alloc());
  for (int64_t place = 0; place < times * std::ssize(shown); ++place) {
    const int64_t in_clip = place % std::ssize(shown);
    Packet& packet = clip.packets[in_clip];
    out->data = reinterpret_cast<uint8_t*>(packet.data.data());
    out->size = static_cast<int>(packet.data.size());
    out->flags = packet.key ? AV_PKT_FLAG_KEY : 0;
    out->pts = (place - in_clip + (std::ranges::lower_bound(shown, *packet.time) - shown.begin())) *
               frame_time;
    out->dts = (place - kReordering) * frame_time;
    out->duration = frame_time;
    CHECK_GE(VMAFD_MUXER(av_write_frame)(file, out.get()), 0);
  }
  CHECK_GE(VMAFD_MUXER(av_write_trailer)(file), 0);
  VMAFD_MUXER(avio_closep)(&file->pb);
  VMAFD_MUXER(avformat_free_context)(file);
}

bool EncodeWithRareKeyFrames(int times, const test::TempFolder& folder, const std::string& to) {
  if (test::RunProgram({"sh", "-c", "command -v x264"}).status != 0) return false;
  VideoReader master = test::Must(VideoReader::Open(MasterPath(), {}));
  CHECK_OK(master.ReadHeader(std::nullopt));
  {
    std::ofstream raw(folder.Path("master.yuv"), std::ios::binary);
    std::vector<uint8_t> picture(master.format().frame_bytes());
    while (const auto frame = test::Must(master.Next())) {
      CHECK_OK(master.Read(*frame, picture));
      raw.write(reinterpret_cast<const char*>(picture.data()), std::ssize(picture));
    }
  }
  const test::Outcome outcome =
      test::RunProgram({"sh", "-c",
                        absl::StrCat("cd \"$0\"; for i in $(seq ", times,
                                     "); do cat master.yuv; done | x264 --quiet --no-progress "
                                     "--input-res 1920x1080 --fps 30 --preset veryfast --crf 28 "
                                     "--keyint 250 --no-scenecut -o rare.mkv -"),
                        folder.path()});
  CHECK_EQ(outcome.status, 0) << outcome.err;
  WriteRepeated(folder.Path("rare.mkv"), 1, to);
  return true;
}

}  // namespace vmafd::bench
