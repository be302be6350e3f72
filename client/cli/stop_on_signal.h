// Answers SIGINT, SIGTERM and SIGHUP, so that the results so far can be written.
#pragma once

#include <stop_token>

namespace vmafd {

// From now on those signals end the process at once, even where it is a container's first.
void EndOnSignal();

// From now on the first of them requests the stop instead. A second ends the process, and so does
// the passing of 20 seconds. Call it at most once.
void StopOnSignal(std::stop_source stop);

// The number of the signal that has requested the stop, or 0.
int CaughtSignal();

}  // namespace vmafd
