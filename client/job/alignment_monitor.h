// Warns when a rendition does not match the reference frames that it is paired with. It never
// realigns the two.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "client/job/far_slip_search.h"
#include "client/job/frame_records.h"
#include "client/job/pairing.h"
#include "client/job/shape_comparison.h"
#include "client/job/slip_detector.h"

namespace vmafd {

// Runs the detectors for each rendition over the recorded thumbnails. Frames count from the
// session's first. Not thread-safe. The constructor's arguments must outlive the object.
class AlignmentMonitor {
 public:
  struct Warning {
    int rendition;
    Remark remark;
    // If that is what it tells of.
    std::optional<Slip> slip;
  };

  AlignmentMonitor(const Pairing& pairing, const FrameRecords& records);

  // Checks the frames below `end` that have not been checked. A check looks SlipDetector::kReach
  // frames ahead, so those must be recorded unless the clip has ended.
  std::vector<Warning> CheckBelow(int64_t end);
  // What only the whole clip shows, once every frame has been checked.
  std::vector<Warning> Conclude();
  // No later check reads the record of a frame below this.
  int64_t first_needed() const { return next_frame_ - SlipDetector::kReach; }

 private:
  struct Rendition {
    TurnCheck turns;
    SlipDetector near;
    FarSlipSearch far;
    int warnings = 0;
  };

  std::optional<Warning> Check(int rendition, int64_t frame);

  const Pairing& pairing_;
  const FrameRecords& records_;
  std::vector<Rendition> renditions_;
  int64_t next_frame_ = 0;
};

}  // namespace vmafd
