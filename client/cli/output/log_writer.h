// libvmaf's four logs, with its keys, order and digits.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/scores/results.h"
#include "nlohmann/json_fwd.hpp"

namespace vmafd {

enum class LogFormat : uint8_t { kXml, kJson, kCsv, kSub };

struct LogStyle {
  LogFormat format = LogFormat::kXml;
  // Significant digits, or 0 for libvmaf's six decimals.
  int digits = 0;
};

// One rendition's results. All that it refers to outlives it.
struct Log {
  const RenditionTerms& terms;
  const std::vector<FrameScores>& frames;
  const RenditionSummary& summary;
  const nlohmann::ordered_json& details;
  double frames_per_second;
};

// JSON and XML end with a part named "vmafd", which holds the details.
std::string FormatLog(const Log& log, const LogStyle& style);

}  // namespace vmafd
