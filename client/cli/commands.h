// The things that vmafc does. Each prints its messages and writes its files, and a signal requests
// `stop`.
#pragma once

#include <stop_token>

#include "client/cli/command_line.h"
#include "client/cli/conclusion.h"

namespace vmafd {

// Whether the command needs RunBatch(). Its every stream has been named.
bool IsBatch(const CommandLine& command);

// One reference, and its renditions in one job.
Outcome RunOneJob(const CommandLine& command, const std::stop_source& stop);
// Any number of pairs.
Outcome RunBatch(const CommandLine& command, const std::stop_source& stop);
// Lists a daemon's sessions, or cancels one.
Outcome ManageSessions(const CommandLine& command, const std::stop_source& stop);

}  // namespace vmafd
