#pragma once

#include <vector>

#include "client/report/json.h"
#include "engine/scores/results.h"
#include "nlohmann/json.hpp"

namespace vmafd::libvmaf {

// A copy of what a context's log holds. A log's reader may be slow, and so holds up no scores.
struct LogParts {
  RenditionTerms terms;
  // In order of their indices.
  std::vector<FrameScores> frames;
  RenditionSummary summary;
  ReportJson details;
};

}  // namespace vmafd::libvmaf
