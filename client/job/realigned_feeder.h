// Feeds inputs that start at different places, and that drop and repeat frames.
//
// The clip starts at the first frame that every input has. From there each frame of the reference
// is scored. A rendition that lacks it shows its last picture again, as a viewer would see it, and
// a rendition's frames that the reference lacks are left out.
#pragma once

#include "client/job/feeder.h"

namespace vmafd {

// As Feed(), for inputs with a `realign_reach`.
absl::StatusOr<std::vector<InputOutcome>> FeedRealigned(std::span<Input> inputs,
                                                        const FeedOptions& options,
                                                        ScoreStream& stream, FrameRecords& records,
                                                        std::stop_source& stop);

}  // namespace vmafd
