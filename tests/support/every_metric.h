// Requests made from the registry, so that a new metric is tested with no new code.
#pragma once

#include <span>

#include "engine/scores/request.h"
#include "tests/support/clips.h"

namespace vmafd::test {

// Each metric that takes the inputs, with its debug outputs, and then those of `more` that do.
Request EveryMetric(std::span<const Clip> inputs, std::span<const FeatureRequest> more = {});

}  // namespace vmafd::test
