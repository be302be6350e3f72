#pragma once

#include <string>

#include "client/job/result.h"

namespace vmafd {

// One object: "reference" and "renditions", each of which has "distorted" and "remarks". A probe of
// one input has "input" and "remarks".
std::string ProbeAsJson(const ProbeResult& probe);
// The same for people, without what is absent or unknown.
std::string ProbeAsText(const ProbeResult& probe);

}  // namespace vmafd
