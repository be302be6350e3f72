// Compressed video: how an input is coded, its packets, and what its decoder tells of them.
// proto/vmafd/v1/vmafd.proto carries the same over the wire.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/format.h"

namespace vmafd {

// What a decoder must know before the first packet.
struct Codec {
  // FFmpeg's name, such as "h264", "hevc", "vp9", "av1" or "prores".
  std::string name;
  // FFmpeg's extradata, such as the content of an avcC box. Empty if the packets say it all.
  std::string configuration;
  // The container's four characters and bits per sample, which a few codecs need.
  uint32_t tag = 0;
  int bits_per_sample = 0;

  bool operator==(const Codec&) const = default;
};

enum class RangeChange : uint8_t { kNone, kToLimited, kToFull };

// An input that comes as packets. Its Format in the request is planar, and describes its pictures
// after the crop. A stream that turns out to have another size, depth or chroma fails its session.
struct Coding {
  int input = 0;
  Codec codec;
  // With a crop: the size of the decoded pictures, and where the part that is scored starts.
  std::optional<Size> decoded_size;
  int crop_left = 0;
  int crop_top = 0;
  RangeChange range_change = RangeChange::kNone;
  // This many leading frames are dropped, and the input ends after `frame_limit` more. 0 for none.
  int64_t skip_count = 0;
  int64_t frame_limit = 0;
  // Whether each PictureNote has a thumbnail.
  bool thumbnails = false;

  bool operator==(const Coding&) const = default;

  Format DecodedFormat(const Format& scored) const {
    return {decoded_size.value_or(scored.size), scored.depth, scored.chroma};
  }
};

// One coded picture. Packets go in coding order, and frames are numbered in the order of display.
struct Packet {
  std::string data;
  // When it is shown, in any unit. It comes back in the picture's note.
  std::optional<int64_t> time;
  // Whether decoding can start here.
  bool key = false;
  // How many frames its picture makes: 0 to decode it only for others, or more to repeat it.
  int uses = 1;
  // Replaces the codec's configuration from here on, unless it is empty.
  std::string configuration;

  // What it takes of the credit.
  int64_t cost() const { return 256 + static_cast<int64_t>(data.size() + configuration.size()); }
};

inline constexpr int kMaxPacketUses = 1024;

// The most that a packet may cost, for pictures of this format.
constexpr int64_t MaxPacketCost(const Format& decoded) {
  return 2 * static_cast<int64_t>(decoded.frame_bytes()) + (1 << 20);
}

// Who decodes an input, as its session opens.
struct DecoderTerms {
  int input = 0;
  bool hardware = false;
  // Why it is not the hardware.
  std::string reason;
  // The first value of DecodingProgress::credit_end.
  int64_t credit = 0;
};

// What a client would have taken from a frame's pixels.
struct PictureNote {
  // The session's first frame is 0.
  int64_t frame = 0;
  // Its packet's.
  std::optional<int64_t> time;
  // It may show damage, and was decoded in software on one thread, from its key frame.
  bool damaged = false;
  // See base/picture_marks.h. The thumbnail is empty unless it was asked for and luma is scored.
  uint32_t digest = 0;
  std::vector<uint16_t> thumbnail;
};

// News of one input's decoder. A frame's note comes before its scores.
struct DecodingProgress {
  int input = 0;
  // A packet may start while all earlier ones together have cost less than this.
  int64_t credit_end = 0;
  std::vector<PictureNote> pictures;
  // Says, once, that the input has ended with this many frames. Further packets are dropped. If
  // other inputs ended first, it is one more than they needed.
  std::optional<int64_t> frame_count;
  // Says that the hardware has handed the rest of the input to software, and why.
  std::string fallback;
};

// What a daemon, a fleet or the engine in this process decodes.
struct DecodingOffer {
  std::vector<std::string> hardware_codecs;
  std::vector<std::string> software_codecs;
  // How many sessions of one job keep all its decoders busy.
  int hardware_sessions = 0;
  int software_sessions = 0;
};

}  // namespace vmafd
