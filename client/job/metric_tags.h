// Sets the options that metrics take from the inputs' colour tags and rate.
#pragma once

#include "client/job/pairing.h"

namespace vmafd {

// Options that the request has already stay. Each choice becomes a note, and each tag that a metric
// cannot follow a warning.
void ChooseMetricOptions(Pairing& pairing);

}  // namespace vmafd
