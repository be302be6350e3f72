// Finds the black bars around a picture, before it is scored.
#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/input.h"

namespace vmafd {

// For each input that is to have its bars cut, the part that is not black in some of a fixed set of
// frames. Nothing if that is all of it, or none. Inputs of one size get one crop, so that they stay
// alike. It reads the files anew, and fails for a pipe.
absl::StatusOr<std::vector<std::optional<Crop>>> FindPicturesBetweenBars(
    std::span<const Input> inputs, const std::stop_token& stop);

}  // namespace vmafd
