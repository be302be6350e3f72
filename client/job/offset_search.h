// Finds by how many frames a distorted file is late, before it is scored.
#pragma once

#include "absl/status/statusor.h"
#include "client/job/input.h"

namespace vmafd {

// The offset, of at most `reach` frames each way, at which the starts of the two files match best.
// It opens both files anew, so the inputs stay as they are, and it fails for a pipe.
absl::StatusOr<int> FindOffset(const Input& reference, const Input& distorted, int reach);

}  // namespace vmafd
