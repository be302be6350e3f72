// What the logs, the page and the probe say of an input and of a job's remarks.
#pragma once

#include "client/job/result.h"
#include "client/report/json.h"

namespace vmafd {

// docs/vmafc.md lists the keys.
ReportJson InputDetails(const InputResult& input);

// A list of objects, each with the kind, the code and the text. Conversions come first, then
// warnings, then notes.
ReportJson RemarkDetails(const Remarks& remarks);

}  // namespace vmafd
