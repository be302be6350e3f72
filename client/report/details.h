// Describes how a rendition's scores came about, which libvmaf's logs do not.
#pragma once

#include "client/job/result.h"
#include "client/report/json.h"
#include "client/report/options.h"

namespace vmafd {

// The part named "vmafd" of JSON and XML logs, which the page shows too. docs/vmafc.md lists its
// keys.
ReportJson Details(const JobResult& result, int rendition, const ReportOptions& options);

}  // namespace vmafd
