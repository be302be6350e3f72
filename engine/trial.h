#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "engine/schedule/scheduler.h"
#include "engine/schedule/session_resources.h"

namespace vmafd {

// Measures what a frame of a session costs, which depends on hardware, metrics and options. It
// scores a few made-up frames, each with the device to itself, and waits for them. Frames overlap
// in real work, so the cost errs on the high side. The resources' sources must be ones that a
// client writes, and the resources have been let go of when this returns.
absl::StatusOr<FrameCost> RunTrial(Scheduler& scheduler,
                                   std::shared_ptr<SessionResources> resources);

}  // namespace vmafd
