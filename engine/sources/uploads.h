#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "engine/device/device.h"

namespace vmafd {

// Collects a batch's copies from the host to the device, and joins those that are neighbours on
// both sides: the link carries a few large copies much faster than many small ones. Not
// thread-safe.
class Uploads {
 public:
  explicit Uploads(Stream& stream) : stream_(stream) {}

  // The batch's kernels wait for all work on this stream. It is for a source that has more to do
  // than to copy, and whose work does not depend on the copies.
  Stream& stream() const { return stream_; }

  // `from` stays unchanged until the batch has finished. A GPU refuses a copy that spans two
  // allocations, even if they touch. So copies are joined only if they name the same `buffers`:
  // any address that stands for one buffer on the host and one on the device.
  void Add(uint8_t* to, const uint8_t* from, size_t bytes, const void* buffers);
  // Enqueues the copies and forgets them, also if that fails.
  absl::Status Flush();
  // Of all copies that have been enqueued.
  size_t total_bytes() const { return total_bytes_; }

 private:
  struct Copy {
    uint8_t* to;
    const uint8_t* from;
    size_t bytes;
    const void* buffers;
  };

  Stream& stream_;
  std::vector<Copy> copies_;
  size_t total_bytes_ = 0;
};

}  // namespace vmafd
