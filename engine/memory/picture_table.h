// Where each picture of a session's recent frames lies on the device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/memory/memory_pools.h"
#include "engine/memory/session_layout.h"
#include "engine/plan/plan.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// A table with a row for each frame that the device holds, and a column for each of
// Plan::picture_bytes. The inputs' sources fill their columns, and the targets of conversions lie
// in the session's ring. The device has a copy, for the kernels.
//
// One thread stages frames and reads the table. The plan and the memory outlive it.
class PictureTable {
 public:
  // `sources` has one for each input.
  PictureTable(const Plan& plan, const SessionLayout& layout, const SessionMemory& memory,
               std::vector<std::unique_ptr<FrameSource>> sources);

  FrameSource& source(int input) const { return *sources_[input]; }

  // Fills the frames' rows. Bit r of `renditions` is set if rendition r has these frames.
  absl::Status Stage(FrameSpan frames, uint32_t renditions, Uploads& uploads);
  // For a batch that starts with this frame. The caller fills in the columns.
  PictureIndex IndexFrom(int64_t frame) const;

  // These two tell the sources that the first `frames` frames have been scored, and then that later
  // frames may take their slots. Another thread than the one that stages may call them.
  void ReleaseScored(int64_t frames);
  void AnnounceRoom(int64_t window_end);

 private:
  std::span<DevicePicture> Row(int64_t frame) const;

  const Plan& plan_;
  const SessionMemory& memory_;
  const std::vector<std::unique_ptr<FrameSource>> sources_;
  // For each conversion, where its targets lie.
  std::vector<RingShare> targets_;
};

}  // namespace vmafd
