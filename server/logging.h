#pragma once

namespace vmafd {

// Sends spdlog's messages, and gRPC's, to standard error. Each takes one line, whatever it holds.
void StartLog(bool json);

}  // namespace vmafd
