// Writes to a pipe, a terminal or a file from a thread of its own, so that a reader who stalls
// holds up nobody else.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/unique_fd.h"

namespace vmafd {

// How long to wait for a reader who takes nothing. One who takes anything is waited for anew.
struct Patience {
  static constexpr std::chrono::milliseconds kAfterStop{500};

  // Nothing for no limit.
  std::optional<std::chrono::milliseconds> limit;
  // Once this is requested, the limit is at most kAfterStop.
  std::stop_token stop;
};

// The process must ignore SIGPIPE. Thread-safe. Destruction drops what has not been written, and
// never waits.
class BackgroundWriter {
 public:
  // What becomes of later texts once a write has failed.
  enum class AfterFailure : uint8_t { kDrop, kTryEach };

  // The thread calls `open` first, which may wait, as for a FIFO's reader. If that fails, it sets
  // errno. About `most_bytes` may wait to be written.
  BackgroundWriter(std::function<UniqueFd()> open, size_t most_bytes, AfterFailure after_failure);
  // Writes to a copy of a descriptor.
  BackgroundWriter(int descriptor, size_t most_bytes, AfterFailure after_failure);
  BackgroundWriter(const BackgroundWriter&) = delete;
  ~BackgroundWriter();

  // Never waits. Returns false, and drops the text, if there is no room.
  bool Offer(std::string text);
  // The next two return 0, the errno of the first failure so far, or ETIMEDOUT.
  // Waits for room.
  int Write(std::string text, const Patience& patience);
  // Waits until all is written.
  int Flush(const Patience& patience);

  // How many texts have found no room, or failed.
  int64_t dropped() const;

 private:
  class State;
  // The thread shares it, since it may be stuck in a write for good.
  const std::shared_ptr<State> state_;
};

// The process's writer of messages. A mebibyte of them may wait.
BackgroundWriter& StandardError();

}  // namespace vmafd
