// Memory for sessions, carved from slabs because the driver's allocators stall every stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "engine/device/device.h"

namespace vmafd {

// Memory that goes back to where it came from when the last copy of this is gone. The device must
// have finished with it by then.
using Buffer = std::shared_ptr<uint8_t>;

struct MemoryUse {
  // Handed out.
  size_t live = 0;
  // Held from the device, whether handed out or not.
  size_t reserved = 0;

  bool operator==(const MemoryUse&) const = default;
};

// Thread-safe. It outlives its buffers.
class SlabPool {
 public:
  // A new slab has at least `slab_bytes`, and stays until the pool goes. With `separate`, each
  // buffer is an allocation of its own, so that sanitizers see its ends.
  SlabPool(Device& device, Memory kind, size_t slab_bytes, bool separate);
  ~SlabPool();

  // Adds a slab ahead of need.
  absl::Status Reserve(size_t bytes);
  // The buffer holds anything.
  absl::StatusOr<Buffer> Take(size_t bytes);
  MemoryUse use() const;

 private:
  struct Slab {
    uint8_t* data;
    size_t bytes;
    // Offset to length. No two touch.
    std::map<size_t, size_t> gaps;
  };

  absl::StatusOr<Buffer> TakeSeparate(size_t bytes);
  absl::StatusOr<Slab> NewSlab(size_t bytes);
  // Null if no gap is large enough. Needs the mutex.
  Buffer Carve(size_t bytes);
  void Return(Slab& slab, size_t offset, size_t bytes);
  void FreeUnusedSlabs();

  Device& device_;
  const Memory kind_;
  const size_t slab_bytes_;
  const bool separate_;
  // Guards slabs_ and use_.
  mutable std::mutex mutex_;
  std::list<Slab> slabs_;
  MemoryUse use_;
};

}  // namespace vmafd
