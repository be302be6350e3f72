// Memory for sessions, carved from slabs because the driver's allocators stall every stream.
#pragma once

#include <atomic>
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

// The most that some pools may hold together. Thread-safe.
class Budget {
 public:
  // `name` is the memory's in messages.
  Budget(const char* name, size_t limit) : name_(name), limit_(limit) {}

  size_t limit() const { return limit_; }
  // Fails, with a retry hint if `taken` is to blame, unless that many bytes fit beside it.
  absl::Status Check(size_t bytes, size_t taken) const;
  absl::Status Charge(size_t bytes);
  void Refund(size_t bytes) { charged_ -= bytes; }

 private:
  const char* name_;
  const size_t limit_;
  std::atomic<size_t> charged_ = 0;
};

// Thread-safe. It outlives its buffers.
class SlabPool {
 public:
  // With `separate`, each buffer is an allocation of its own, so that sanitizers see its ends.
  SlabPool(Device& device, Memory kind, Budget& budget, bool separate);
  ~SlabPool();

  // Adds a slab ahead of need.
  absl::Status Reserve(size_t bytes);
  // The buffer holds anything. If it takes a new slab, that has at least `slab_bytes`.
  absl::StatusOr<Buffer> Take(size_t bytes, size_t slab_bytes);
  void FreeUnusedSlabs();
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
  void Free(uint8_t* data, size_t bytes);

  Device& device_;
  const Memory kind_;
  Budget& budget_;
  const bool separate_;
  // Guards slabs_ and use_.
  mutable std::mutex mutex_;
  std::list<Slab> slabs_;
  MemoryUse use_;
};

}  // namespace vmafd
