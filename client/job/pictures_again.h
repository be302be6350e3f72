// Reads chosen frames of a file once more, apart from the scoring.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/job/input.h"

namespace vmafd {

// `frames` are the file's, in rising order and each once. Those beyond its end are left out. It
// seeks where it can. The input's reader must be able to reopen, and is left as it is.
absl::Status ReadPicturesAgain(const Input& input, std::span<const int64_t> frames,
                               const std::stop_token& stop,
                               absl::FunctionRef<void(int64_t frame, PictureBytes)> take);

}  // namespace vmafd
