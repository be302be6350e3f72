// Which packet of a file is which frame, and where decoding may start.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"

namespace vmafd {

// It takes each packet for one frame, and their times for the order of display. Its users check
// both against what they read and decode.
struct PacketIndex {
  // What a container says of a packet.
  struct Label {
    std::optional<int64_t> time;
    bool key = false;
    // An edit list leaves it out.
    bool hidden = false;
  };
  struct Key {
    int64_t packet;
    // Decoding from here gives this frame and all later ones.
    int64_t first_frame;
  };

  // Nothing if the labels, which are in coding order, cannot be trusted.
  static std::optional<PacketIndex> From(std::span<const Label> labels);

  int64_t frames() const { return std::ssize(packet_of_frame); }
  int64_t time_of(int64_t frame) const { return packet_times[packet_of_frame[frame]]; }
  // The last that gives the frame.
  const Key& KeyBefore(int64_t frame) const;

  std::vector<int64_t> packet_times;
  // -1 for a hidden packet.
  std::vector<int64_t> frame_of_packet;
  std::vector<int64_t> packet_of_frame;
  std::vector<Key> keys;
};

// No packet is further than this from its place in the order of display.
inline constexpr int kMostReordering = 32;

// The status for a file that turns out to differ from its index. It can still be read from its
// start.
inline absl::Status IndexIsUntrue() {
  return absl::AbortedError("its index or its times cannot be trusted");
}

}  // namespace vmafd
