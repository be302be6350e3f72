#pragma once

#include <cstdint>

namespace vmafd {

// Sends spdlog's messages, and gRPC's, to standard error. Each takes one line, whatever it holds.
// Logging never waits: while a mebibyte is unread, further lines are dropped.
void StartLog(bool json);

// Before the process ends: waits for the lines so far, unless their reader has stalled.
void FlushLog();

int64_t DroppedLogLines();

}  // namespace vmafd
