// Warns when a rendition falls out of step with the reference. It never realigns the two.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/job/frame_records.h"
#include "client/job/pairing.h"
#include "client/job/slip_detector.h"

namespace vmafd {

// Runs a SlipDetector for each rendition over the recorded thumbnails. Frames count from the
// session's first. Not thread-safe. The constructor's arguments must outlive the object.
class AlignmentMonitor {
 public:
  struct Warning {
    int rendition;
    std::string text;
  };

  AlignmentMonitor(const Pairing& pairing, const FrameRecords& records);

  // Checks the frames below `end` that have not been checked. A check looks SlipDetector::kReach
  // frames ahead, so those must be recorded unless the clip has ended.
  std::vector<Warning> CheckBelow(int64_t end);
  // No later check reads the record of a frame below this.
  int64_t first_needed() const { return next_frame_ - SlipDetector::kReach; }

 private:
  struct Rendition {
    SlipDetector detector;
    int warnings = 0;
  };

  std::optional<std::string> Check(int rendition, int64_t frame);

  const Pairing& pairing_;
  const FrameRecords& records_;
  std::vector<Rendition> renditions_;
  int64_t next_frame_ = 0;
};

}  // namespace vmafd
