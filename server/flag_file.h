#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

// Puts the flags of each --flagfile=FILE[,FILE...] in its place. A file has one flag on each line,
// or a comment after "#". Abseil would read them too, but only as one kind of editor saves them.
absl::StatusOr<std::vector<std::string>> ExpandFlagFiles(const std::vector<std::string>& arguments);

}  // namespace vmafd
