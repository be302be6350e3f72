#include "tests/support/coded_clip.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>

#include "base/status.h"
#include "media/video_reader.h"
#include "tests/support/environment.h"

namespace vmafd::test {

CodedClip CodedClip::Read(const std::string& path) {
  VideoReader reader = Must(VideoReader::Open(path, {}));
  CHECK_OK(reader.ReadHeader(std::nullopt));
  CodedClip clip = {reader.format(), reader.compressed()->codec()};
  while (std::optional<Packet> packet = Must(reader.compressed()->NextPacket()))
    clip.packets.push_back(*std::move(packet));
  return clip;
}

void CodedClip::Damage(size_t packet) {
  std::string& data = packets.at(packet).data;
  std::fill_n(data.begin() + std::ssize(data) / 2, data.size() / 4, '\xff');
}

Request WithCodings(Request request, std::span<const CodedClip> clips) {
  request.renditions.clear();
  for (int input = 0; input < std::ssize(clips); ++input) {
    (input == 0 ? request.reference : request.renditions.emplace_back()) = clips[input].format;
    request.codings.push_back({input, clips[input].codec});
  }
  return request;
}

absl::StatusOr<CodedScores> ScorePackets(Client& client, const Request& request,
                                         std::span<const CodedClip> clips) {
  CodedScores result;
  std::atomic<int> damaged = 0;
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<ScoreStream> stream,
                         client.Open(request, [&](const FrameScores& scores) {
                           result.values.push_back(scores.values);
                         }));
  stream->set_on_decoding([&](const DecodingProgress& progress) {
    damaged += static_cast<int>(std::ranges::count(progress.pictures, true, &PictureNote::damaged));
  });
  for (size_t place = 0, ended = 0; ended < clips.size(); ++place) {
    for (int input = 0; input < std::ssize(clips); ++input) {
      const std::vector<Packet>& packets = clips[input].packets;
      if (place < packets.size()) VMAFD_RETURN_IF_ERROR(stream->WritePacket(input, packets[place]));
      if (place != packets.size()) continue;
      VMAFD_RETURN_IF_ERROR(stream->End(input, 0));
      ++ended;
    }
  }
  VMAFD_RETURN_IF_ERROR(stream->Wait().status());
  result.damaged = damaged;
  return result;
}

}  // namespace vmafd::test
