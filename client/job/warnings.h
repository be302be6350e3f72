// Says what looks wrong with a pair of inputs: from their headers before scoring, and from their
// lengths and samples afterwards. Slips are AlignmentMonitor's.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/job/feeder.h"
#include "client/job/pairing.h"

namespace vmafd {

// Adds to each rendition's remarks what the formats, the tags and the request show.
void RemarkBeforeScoring(Pairing& pairing);

// Adds to `warnings` what reading the inputs has shown of one rendition. `fed` has the outcome of
// every input. Returns DataLoss if the rendition's scores stop at a frame that is cut short.
absl::Status WarnAfterScoring(const Pairing& pairing, int rendition,
                              std::span<const InputOutcome> fed, bool interrupted,
                              std::vector<std::string>& warnings);

}  // namespace vmafd
