// The HTML report: warnings, charts of each score, and the worst frames side by side.
#pragma once

#include <stop_token>

#include "client/job/result.h"
#include "client/report/options.h"
#include "client/report/text_sink.h"

namespace vmafd {

// Writes page.html with the result in it, so that the page loads nothing else. The job must have
// kept its frames and pictures. Goes through each compressed rendition for its bitrate, which is
// left out if `stop` is requested.
void WritePage(const JobResult& result, const ReportOptions& options, const std::stop_token& stop,
               TextSink sink);

}  // namespace vmafd
