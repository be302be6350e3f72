// Memory for sessions, cut from large allocations (slabs) because the driver's allocators stall
// every stream.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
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

// The most that some pools may hold from the device together. Thread-safe.
class Budget {
 public:
  // `name` is what messages call this memory.
  Budget(const char* name, size_t limit) : name_(name), limit_(limit) {}

  // Fails, with a retry hint, if that many more bytes would exceed the limit.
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

  // Adds a slab ahead of need, which FreeLongUnusedSlabs leaves alone.
  absl::Status Reserve(size_t bytes);
  // The buffer holds anything. If it takes a new slab, that has at least `slab_bytes`.
  absl::StatusOr<Buffer> Take(size_t bytes, size_t slab_bytes);
  // Gives every slab without a buffer back to the device.
  void FreeUnusedSlabs();
  // Gives back the slabs that have had no buffer during the last `calls` calls of this function.
  void FreeLongUnusedSlabs(int calls);
  MemoryUse use() const;

 private:
  struct Slab {
    uint8_t* data;
    size_t bytes;
    // Offset to length. No two touch.
    std::map<size_t, size_t> gaps;
    bool from_reserve = false;
    // Calls of FreeLongUnusedSlabs since the slab last had a buffer.
    int unused_calls = 0;

    bool unused() const { return gaps.size() == 1 && gaps.begin()->second == bytes; }
  };

  absl::StatusOr<Buffer> TakeSeparate(size_t bytes);
  absl::StatusOr<Slab> NewSlab(size_t bytes);
  // Null if no gap is large enough.
  Buffer Suballocate(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AddSlab(Slab slab) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void FreeSlabsIf(absl::FunctionRef<bool(Slab&)> condition);
  void Return(Slab& slab, size_t offset, size_t bytes);
  void Free(uint8_t* data, size_t bytes);

  Device& device_;
  const Memory kind_;
  Budget& budget_;
  const bool separate_;
  mutable Mutex mutex_;
  std::list<Slab> slabs_ ABSL_GUARDED_BY(mutex_);
  MemoryUse use_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
