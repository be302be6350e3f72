// The HTML report: warnings, charts of each score, and the worst frames side by side.
#pragma once

#include "client/job/result.h"
#include "client/report/options.h"
#include "client/report/text_sink.h"

namespace vmafd {

// Writes page.html with the result in it, so that the page loads nothing else. The job must have
// kept its frames and pictures. Runs ffprobe on each compressed rendition, for its bitrate.
void WritePage(const JobResult& result, const ReportOptions& options, TextSink sink);

}  // namespace vmafd
