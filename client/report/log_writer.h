// Writes libvmaf's four kinds of log, with its keys, order, digits and white space.
#pragma once

#include <cstdint>
#include <vector>

#include "client/report/json.h"
#include "client/report/text_sink.h"
#include "engine/scores/results.h"

namespace vmafd {

enum class LogFormat : uint8_t { kXml, kJson, kCsv, kSub };

struct LogStyle {
  LogFormat format = LogFormat::kXml;
  // Significant digits, or 0 for libvmaf's six decimals.
  int digits = 0;
};

// What one rendition's log holds. It only refers to its parts.
struct Log {
  const RenditionTerms& terms;
  const std::vector<FrameScores>& frames;
  const RenditionSummary& summary;
  // What libvmaf's logs lack. JSON and XML logs end with it, as a part named "vmafd".
  const ReportJson& details;
  double frames_per_second;
};

// Gives the log to the sink in pieces of about 64 KiB. The sink is called at least once, even for
// an empty log.
void WriteLog(const Log& log, const LogStyle& style, TextSink sink);

}  // namespace vmafd
