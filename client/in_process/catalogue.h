// What this build knows of metrics, without a session.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "engine/scores/request.h"

namespace vmafd {

// Checks the name and the options, as far as they do not depend on the frames.
absl::Status CheckFeature(const FeatureRequest& feature);

// The column of a score that model files call `name`, as they do "VMAF_integer_feature_adm2_score".
// Any other name stays.
std::string LoggedName(const std::string& name);

}  // namespace vmafd
