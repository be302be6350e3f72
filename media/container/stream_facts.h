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
#include "media/description.h"

namespace vmafd {

struct StreamFacts {
  // Gives null if the frame, which fits `now`, has the first picture's traits. A tag that it leaves
  // out is no change.
  ChangedTraits ChangeIn(const FrameShape& now, const AVFrame& frame) const;

  // Of the first frame. If the stream is coded as fields, that is two of them, woven.
  FrameShape shape;
  VideoDescription description;
  Codec codec;
  FfmpegPointer<AVCodecParameters> parameters;
  // The unit of the packets' times, in seconds, and the first frame's time.
  AVRational time_unit{};
  std::optional<int64_t> first_time;
};

// Reads as far as the first picture, and leaves the packets that it has read in `read`.
// `first_field` says that the pictures are fields, where the stream cannot say so itself.
absl::StatusOr<StreamFacts> LearnStreamFacts(Demuxer& demuxer,
                                             std::optional<Orientation> orientation,
                                             std::optional<FieldOrder> first_field,
                                             std::deque<FfmpegPointer<AVPacket>>& read);

// Its data is empty, since its origin has that.
NumberedPacket DescribePacket(FfmpegPointer<AVPacket> packet);

// Whether decoding can start at a packet that its container calls a key frame. One that only begins
// a gradual refresh is none.
bool IsCleanStart(const StreamFacts& facts, const AVPacket& packet);

}  // namespace vmafd
