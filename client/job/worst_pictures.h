#pragma once

#include <span>
#include <stop_token>

#include "absl/status/status.h"
#include "client/job/pairing.h"
#include "client/job/result.h"

namespace vmafd {

// Reads the pictures of the renditions' worst frames from the files again. Every input must be able
// to reopen.
absl::Status ReadWorstPictures(const Pairing& pairing, std::span<RenditionResult> renditions,
                               const std::stop_token& stop);

}  // namespace vmafd
