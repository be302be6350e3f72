// Turns SIGINT and SIGTERM into a request to stop, so that the results so far can be written.
#pragma once

#include <stop_token>
#include <thread>

namespace vmafd {

// While this object lives, the first SIGINT or SIGTERM requests the stop, and a second one ends the
// process. At other times the first one does. There may be only one such object at a time.
class StopOnSignal {
 public:
  explicit StopOnSignal(std::stop_source stop);
  // If a signal has come, the stop has been requested by the time this returns.
  ~StopOnSignal();

  // The number of the signal that was caught, or 0. It outlasts the object.
  static int caught();

 private:
  void StopIfCaught();

  std::stop_source stop_;
  // A signal handler may not request a stop, so this thread does it for the handler.
  std::jthread thread_;
};

}  // namespace vmafd
