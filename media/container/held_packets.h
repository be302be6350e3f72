// Holds a stream's latest packets back until no frame can be missing among them.
//
// With B-frames, packets come in another order than their frames are shown. A stream that is cut
// short may so have frame 8 and lack frame 7, and then frame 8 would be scored in its place. A
// packet that is shown after all before it shows that those are complete.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "media/decode/ffmpeg.h"

namespace vmafd {

class HeldPackets {
 public:
  // `may_be_reordered` is what the stream's header says.
  void Add(FfmpegPointer<AVPacket> packet, bool may_be_reordered) {
    const bool has_time = packet->pts != AV_NOPTS_VALUE;
    is_reordered_ |= has_time && (may_be_reordered ||
                                  (packet->dts != AV_NOPTS_VALUE && packet->pts > packet->dts));
    if (!has_time || packet->pts > latest_time_ || (packet->flags & AV_PKT_FLAG_KEY) != 0 ||
        packets_.size() - released_ == kMostHeld) {
      ReleaseHeld();
      latest_time_ = packet->pts;
    }
    packets_.push_back(std::move(packet));
  }

  void ReleaseHeld() { released_ = packets_.size(); }
  void DropHeld() { packets_.resize(released_); }

  bool is_reordered() const { return is_reordered_; }
  bool has_released() const { return released_ > 0; }

  // Null if none is released.
  FfmpegPointer<AVPacket> Take() {
    if (released_ == 0) return nullptr;
    FfmpegPointer<AVPacket> packet = std::move(packets_.front());
    packets_.pop_front();
    --released_;
    return packet;
  }

 private:
  // More than this means that the stream's times have jumped back.
  static constexpr size_t kMostHeld = 64;

  // Those that are released come first.
  std::deque<FfmpegPointer<AVPacket>> packets_;
  size_t released_ = 0;
  int64_t latest_time_ = INT64_MIN;
  bool is_reordered_ = false;
};

}  // namespace vmafd
