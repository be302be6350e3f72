// How much memory a session takes, and where its pictures lie in it. This is known before any of
// the memory is taken, so that admission can refuse a session at no cost.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/memory/workspace.h"
#include "engine/plan/plan.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// A session has a ring on the device, and mostly one on the host. A slot of either holds one
// frame's pictures side by side, so that a whole batch is uploaded in one copy.
struct SessionLayout {
  // `needs` has an entry for each input.
  static SessionLayout For(const Plan& plan, std::span<const SourceNeeds> needs);

  // The slots that the client writes: their size, and each input's place in one.
  size_t client_slot_bytes = 0;
  std::vector<size_t> client_offsets;
  // The slots on the device: their size, and the place of each of Plan::picture_bytes in one.
  size_t device_slot_bytes = 0;
  std::vector<size_t> device_offsets;
  // Each source's place in the sources' own memory.
  std::vector<size_t> own_offsets;
  // The sums of the sources' SourceNeeds. The first also has the maps on their way out.
  size_t outside_host_bytes = 0;
  size_t outside_device_bytes = 0;
  double decoder_share = 0;

  // The sizes of the buffers of SessionMemory. Any may be 0.
  size_t host_ring_bytes = 0;
  size_t device_ring_bytes = 0;
  size_t sums_bytes = 0;
  size_t constants_bytes = 0;
  size_t table_bytes = 0;
  size_t own_bytes = 0;
  WorkspaceSize workspace;

  size_t host_bytes() const {
    return host_ring_bytes + sums_bytes + constants_bytes + table_bytes + own_bytes +
           outside_host_bytes;
  }
  // Without the workspace, which sessions share.
  size_t device_bytes() const {
    return device_ring_bytes + constants_bytes + table_bytes + own_bytes + outside_device_bytes;
  }
};

}  // namespace vmafd
