// The few lines of text that give a person a rendition's result.
#pragma once

#include <string>

#include "client/job/result.h"
#include "client/report/options.h"

namespace vmafd {

// The mean of each main score, statistics if the options ask for them, and the worst frames. Empty
// if the rendition has no scores. With `is_named`, each mean follows the name of its input.
std::string TextSummary(const JobResult& result, int rendition, const ReportOptions& options,
                        bool is_named);

}  // namespace vmafd
