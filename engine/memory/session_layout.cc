#include "engine/memory/session_layout.h"

#include <algorithm>

namespace vmafd {

SessionLayout SessionLayout::For(const Plan& plan, std::span<const SourceNeeds> needs) {
  SessionLayout layout;
  for (size_t picture = 0; picture < plan.picture_bytes.size(); ++picture) {
    const size_t bytes = Aligned(plan.picture_bytes[picture]);
    const bool is_input = picture < needs.size();
    if (is_input) {
      layout.client_offsets.push_back(layout.client_slot_bytes);
      if (needs[picture].client_slot) layout.client_slot_bytes += bytes;
    }
    layout.device_offsets.push_back(layout.device_slot_bytes);
    if (!is_input || needs[picture].device_ring) layout.device_slot_bytes += bytes;
  }
  for (const SourceNeeds& source : needs) {
    layout.own_offsets.push_back(layout.own_bytes);
    layout.own_bytes += Aligned(source.own_bytes);
    layout.outside_host_bytes += source.outside_host_bytes;
    layout.outside_device_bytes += source.outside_device_bytes;
    layout.decoder_share += source.decoder_share;
  }
  const int window = plan.acceptance.window;
  // The scorer keeps the sums that maps are drawn from, and a sink the maps of a window or two.
  if (plan.map_bytes > 0) {
    layout.outside_host_bytes += (plan.sums_before + plan.acceptance.lag + 1) * plan.sums_bytes +
                                 2 * (window + plan.acceptance.lag) * plan.map_bytes;
  }
  if (std::ranges::any_of(needs, &SourceNeeds::host_ring))
    layout.host_ring_bytes = window * layout.client_slot_bytes;
  layout.device_ring_bytes = plan.frames_held() * layout.device_slot_bytes;
  layout.sums_bytes = Aligned(window * plan.sums_bytes);
  layout.constants_bytes = plan.constants_bytes;
  layout.table_bytes =
      Aligned(plan.frames_held() * plan.picture_bytes.size() * sizeof(DevicePicture));
  layout.workspace = {plan.batch_frames * (plan.sums_bytes + plan.cells_bytes),
                      plan.batch_frames * plan.scratch_bytes};
  return layout;
}

}  // namespace vmafd
