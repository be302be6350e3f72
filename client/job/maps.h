// Draws the maps of single frames. Each is a small job of its own, so scoring pays nothing for
// them.
#pragma once

#include <cstdint>
#include <stop_token>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/job/result.h"

namespace vmafd {

// `job` has its inputs as they were paired, with the offsets that have been found, and a shared
// scorer.
absl::StatusOr<MappedFrame> DrawMaps(JobOptions job, int rendition, int64_t frame,
                                     const std::stop_token& stop);

// Fills `mapped` of each rendition that has scores. A frame that fails keeps no other from its
// maps.
absl::Status AddMaps(const JobOptions& job, JobResult& result, const std::stop_token& stop);

}  // namespace vmafd
