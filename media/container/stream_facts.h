// What a compressed input turns out to be, before any of it is scored.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "base/packet.h"
#include "media/container/demuxer.h"
#include "media/container/frame_shaper.h"
#include "media/decode/decoder.h"
#include "media/video_tags.h"

namespace vmafd {

struct StreamFacts {
  FrameShape shape;
  VideoTags tags;
  Codec codec;
  FfmpegPointer<AVCodecParameters> parameters;
  // The unit of the packets' times, in seconds, and the first frame's time.
  AVRational time_unit{};
  std::optional<int64_t> first_time;
};

// Reads as far as the first picture, and leaves the packets that it has read in `read`.
absl::StatusOr<StreamFacts> LearnStreamFacts(Demuxer& demuxer,
                                             std::deque<FfmpegPointer<AVPacket>>& read);

// Its data is empty, since its origin has that.
NumberedPacket DescribePacket(FfmpegPointer<AVPacket> packet);

// Whether decoding can start at a packet that its container calls a key frame. One that only begins
// a gradual refresh is none.
bool IsCleanStart(const StreamFacts& facts, const AVPacket& packet);

}  // namespace vmafd
