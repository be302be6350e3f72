#include "engine/sources/uploads.h"

#include <algorithm>

namespace vmafd {

void Uploads::Add(uint8_t* to, const uint8_t* from, size_t bytes, const void* buffers) {
  if (bytes > 0) copies_.push_back({to, from, bytes, buffers});
}

absl::Status Uploads::Flush() {
  std::ranges::sort(copies_, {}, &Copy::to);
  absl::Status status;
  for (auto next = copies_.begin(); next != copies_.end() && status.ok();) {
    Copy joined = *next++;
    while (next != copies_.end() && next->buffers == joined.buffers &&
           next->to == joined.to + joined.bytes && next->from == joined.from + joined.bytes) {
      joined.bytes += next++->bytes;
    }
    status = stream_.Upload(joined.to, joined.from, joined.bytes);
    total_bytes_ += joined.bytes;
  }
  copies_.clear();
  return status;
}

}  // namespace vmafd
