#include "media/container/packet_index.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace vmafd {

std::optional<PacketIndex> PacketIndex::From(std::span<const Label> labels) {
  if (labels.empty() || !labels[0].key) return std::nullopt;
  PacketIndex index;
  for (int64_t packet = 0; packet < std::ssize(labels); ++packet) {
    if (!labels[packet].time) return std::nullopt;
    index.packet_times.push_back(*labels[packet].time);
    if (!labels[packet].hidden) index.packet_of_frame.push_back(packet);
  }
  const auto time_of = [&](int64_t packet) { return index.packet_times[packet]; };
  const std::vector<int64_t> coding_order = index.packet_of_frame;
  std::ranges::sort(index.packet_of_frame, {}, time_of);
  if (index.frames() == 0 ||
      std::ranges::adjacent_find(index.packet_of_frame, {}, time_of) != index.packet_of_frame.end())
    return std::nullopt;
  index.frame_of_packet.assign(labels.size(), -1);
  for (int64_t frame = 0; frame < index.frames(); ++frame)
    index.frame_of_packet[index.packet_of_frame[frame]] = frame;
  for (int64_t place = 0; place < index.frames(); ++place) {
    if (std::abs(index.frame_of_packet[coding_order[place]] - place) > kMostReordering)
      return std::nullopt;
  }
  for (int64_t packet = 0; packet < std::ssize(labels); ++packet) {
    if (!labels[packet].key) continue;
    // A key frame is shown after all that is coded before it.
    if (!index.keys.empty() &&
        std::any_of(&index.packet_times[index.keys.back().packet], &index.packet_times[packet],
                    [&](int64_t time) { return time >= time_of(packet); }))
      return std::nullopt;
    index.keys.push_back(
        {packet, std::ranges::lower_bound(index.packet_of_frame, time_of(packet), {}, time_of) -
                     index.packet_of_frame.begin()});
  }
  // Pictures that are shown before the first key frame cannot be decoded.
  if (index.keys[0].first_frame > 0) return std::nullopt;
  return index;
}

const PacketIndex::Key& PacketIndex::KeyBefore(int64_t frame) const {
  return *(std::ranges::upper_bound(keys, frame, {}, &Key::first_frame) - 1);
}

}  // namespace vmafd
