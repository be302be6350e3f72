// The CompressedReader whose pictures the user's own program ffmpeg decodes.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "media/container/compressed_reader.h"

namespace vmafd {

// Runs the ffmpeg in `folder`. Its raw frames say little of the input. So if that is a file which
// the libraries can read too, they describe it, and go through its packets beside the program.
absl::StatusOr<std::unique_ptr<CompressedReader>> OpenProgramReader(const std::string& folder,
                                                                    Origin origin,
                                                                    const ReadOptions& options);

}  // namespace vmafd
