// Says what reading the inputs has shown to be wrong with them. What is known before is
// comparison.h's, and slips and changes have their monitors.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/job/feeder.h"
#include "client/job/pairing.h"

namespace vmafd {

void WarnOfReading(const Input& input, const InputOutcome& outcome, std::vector<Remark>& warnings);

// Adds to `warnings` those of one rendition, which has these columns. `fed` has the outcome of
// every input. Returns DataLoss if the rendition's scores stop at a frame that is cut short.
absl::Status WarnAfterScoring(const Pairing& pairing, int rendition,
                              std::span<const std::string> columns,
                              std::span<const InputOutcome> fed, bool interrupted,
                              std::vector<Remark>& warnings);

// The warning for scores that end early for that reason.
Remark Incomplete(const absl::Status& cause);

}  // namespace vmafd
