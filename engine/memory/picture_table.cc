#include "engine/memory/picture_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"

namespace vmafd {

PictureTable::PictureTable(const Plan& plan, const SessionLayout& layout,
                           const SessionMemory& memory,
                           std::vector<std::unique_ptr<FrameSource>> sources)
    : plan_(plan), memory_(memory), sources_(std::move(sources)) {
  std::fill_n(memory.host_table.get(), layout.table_bytes, 0);
  for (size_t picture = sources_.size(); picture < plan.picture_bytes.size(); ++picture) {
    targets_.push_back({memory.device_ring.get(), layout.device_offsets[picture],
                        layout.device_slot_bytes, plan.frames_held()});
  }
}

absl::Status PictureTable::Stage(FrameSpan frames, uint32_t renditions, Uploads& uploads) {
  std::array<bool, kMaxBatchFrames> row_changed{};
  const auto set = [&](int i, size_t picture, DevicePicture address) {
    row_changed[i] |= std::exchange(Row(frames.first + i)[picture], address) != address;
  };
  for (size_t input = 0; input < sources_.size(); ++input) {
    if (input > 0 && (renditions >> (input - 1) & 1) == 0) continue;
    std::array<DevicePicture, kMaxBatchFrames> staged{};
    VMAFD_RETURN_IF_ERROR(
        sources_[input]->Stage(frames, uploads, std::span(staged).first(frames.count)));
    for (int i = 0; i < frames.count; ++i) set(i, input, staged[i]);
  }
  for (int i = 0; i < frames.count; ++i) {
    for (size_t target = 0; target < targets_.size(); ++target)
      set(i, sources_.size() + target, targets_[target].at(frames.first + i));
    // Pictures in a ring come back to the same places, so after one turn nothing is uploaded.
    if (!row_changed[i]) continue;
    const std::span<DevicePicture> row = Row(frames.first + i);
    const auto* from = reinterpret_cast<const uint8_t*>(row.data());
    uploads.Add(memory_.device_table.get() + (from - memory_.host_table.get()), from,
                row.size_bytes(), memory_.device_table.get());
  }
  return absl::OkStatus();
}

PictureIndex PictureTable::IndexFrom(int64_t frame) const {
  return {.table = reinterpret_cast<const DevicePicture*>(memory_.device_table.get()),
          .rows = plan_.frames_held(),
          .columns = static_cast<int>(plan_.picture_bytes.size()),
          .first_row = static_cast<int>(frame % plan_.frames_held()),
          .row_step = 1};
}

void PictureTable::ReleaseScored(int64_t frames) {
  if (frames <= plan_.history) return;
  for (const auto& source : sources_) source->ReleaseBelow(frames - plan_.history);
}

void PictureTable::AnnounceRoom(int64_t window_end) {
  for (const auto& source : sources_) source->OnRoom(window_end);
}

std::span<DevicePicture> PictureTable::Row(int64_t frame) const {
  const size_t columns = plan_.picture_bytes.size();
  auto* const table = reinterpret_cast<DevicePicture*>(memory_.host_table.get());
  return {table + frame % plan_.frames_held() * columns, columns};
}

}  // namespace vmafd
