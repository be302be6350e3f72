#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace vmafd {

// What bounds the waits of a job for its pipes.
struct PipeLimits {
  // Without `stall_time`, a pipe may keep a full buffer waiting for this long.
  static constexpr std::chrono::seconds kWithFullBuffer{30};

  // The most that is kept of some pipes while the job waits for another. 0 keeps nothing.
  size_t buffer_bytes = size_t{1} << 30;
  // How long a pipe may give or take nothing. Nothing for no limit.
  std::optional<std::chrono::seconds> stall_time;

  std::chrono::seconds stall_time_with_full_buffer() const {
    return stall_time.value_or(kWithFullBuffer);
  }
};

}  // namespace vmafd
