// Where a writer puts its output, so that a long text need not be held in memory.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"

namespace vmafd {

// Takes the pieces of a text in order. A piece is valid only during the call. A sink that fails
// remembers the cause itself, and drops the pieces that follow.
using TextSink = absl::FunctionRef<void(std::string_view)>;

}  // namespace vmafd
