// The part of comparison.h that tells of one input: what was chosen of it, and what is done to it.
#pragma once

#include "client/job/input.h"
#include "engine/scores/request.h"

namespace vmafd {

void RemarkOnInput(const Input& input, const Request& request, Remarks& remarks);

}  // namespace vmafd
