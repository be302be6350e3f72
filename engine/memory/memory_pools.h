// The buffers of a session, and the pools that they come from.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/memory/session_layout.h"
#include "engine/memory/slab_pool.h"
#include "engine/memory/workspace.h"
#include "engine/observer.h"

namespace vmafd {

// SessionLayout has the sizes. Every buffer holds anything at first.
struct SessionMemory {
  Buffer host_ring;
  Buffer device_ring;
  // The sums of each frame in the window, as they are read back.
  Buffer host_sums;
  // The metrics' read-only tables.
  Buffer host_constants;
  Buffer device_constants;
  // See PictureTable.
  Buffer host_table;
  Buffer device_table;
  // See SourceNeeds::own_bytes.
  Buffer host_own;
  Buffer device_own;
  // Of SourceNeeds::outside_host_bytes.
  std::shared_ptr<void> outside_host_charge;
  // While this lives, the workspace is large enough for the session.
  std::shared_ptr<void> workspace_claim;
};

struct MemoryOptions {
  // Taken at the start, so that sessions which fit never call the driver's allocators.
  size_t pinned_reserve = 0;
  size_t device_reserve = 0;
  // The least that a pool grows by.
  size_t slab_bytes = 0;
  // One allocation for each buffer, so that sanitizers see overruns and leaks.
  bool separate_buffers = false;
  // The most that is ever held. The first covers adopted and pageable memory too.
  size_t pinned_budget = SIZE_MAX;
  size_t device_budget = SIZE_MAX;
  // Asks the caller to let go of adopted memory that no session uses. It may be null.
  std::function<void()> reclaim;
};

struct MemoryReport {
  MemoryUse pinned;
  // Host memory that could not be pinned.
  MemoryUse pageable;
  MemoryUse device;

  bool operator==(const MemoryReport&) const = default;
};

// Holds what admission has reserved. Where unused memory is in the way of a session, the pools give
// that up first. Thread-safe. It outlives what it hands out.
class MemoryPools {
 public:
  // Returns the caller's own host ring of at least that many bytes, or null for one from the pools.
  using RingLender = absl::FunctionRef<Buffer(size_t bytes)>;

  // Tidy frees a slab of device memory once it has found it unused this many times in a row.
  static constexpr int kTidyCallsBeforeFreeing = 5;

  // `evict` lets go of some memory from TakeToKeep, and returns whether there was any. It may be
  // null.
  MemoryPools(Device& device, const MemoryOptions& options, Observer& observer,
              std::function<bool()> evict = nullptr);

  // Takes the options' two reserves.
  absl::Status Reserve();
  // Takes all or nothing, and never waits for a session to end. `lend_ring` is called only once the
  // device's memory has been had.
  absl::StatusOr<SessionMemory> Take(const SessionLayout& layout, RingLender lend_ring);
  // Device memory that is no session's own.
  absl::StatusOr<Buffer> TakeToKeep(size_t bytes);
  // If the budget allows, has the caller make memory, and pins that, if it can, for as long as the
  // result lives. Stalls the device.
  absl::StatusOr<Buffer> Adopt(size_t bytes, const std::function<absl::StatusOr<Buffer>()>& make);
  // To be called about once a second. It gives device memory beyond the reserve back to the driver
  // when it has long been unused. Pinned memory stays, since freeing it stalls every stream.
  void Tidy();

  const Workspace& workspace() const { return workspace_; }
  // Counts host memory that is taken elsewhere against the budget, for as long as the result lives.
  // Unused slabs make way for it.
  absl::StatusOr<std::shared_ptr<void>> ChargeHostBudget(size_t bytes);

  MemoryReport report() const;

 private:
  // How hard an attempt to take memory tries. Each costs other sessions more than the one before.
  enum class Effort : uint8_t { kWholeSlabs, kAfterFreeingUnused, kLastResort };

  // Repeats `attempt` with more effort while it lacks memory. A failed attempt keeps nothing.
  absl::Status WithEffort(SlabPool& pool, absl::FunctionRef<absl::Status(Effort)> attempt)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status TakeOnDevice(const SessionLayout& layout, Effort effort, SessionMemory& memory)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status TakeOnHost(const SessionLayout& layout, Effort effort, SessionMemory& memory);
  absl::StatusOr<Buffer> TakePinnedOrPageable(size_t bytes, Effort effort);
  size_t SlabBytes(Effort effort) const;

  // Gives the workspace the size that the claims and `extra` need.
  absl::Status FitWorkspace(WorkspaceSize extra, Effort effort)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ShrinkWorkspace() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WarnOfPageable(const absl::Status& cause);

  Device& device_;
  Observer& observer_;
  const MemoryOptions options_;
  const std::function<bool()> evict_;
  Budget host_budget_;
  Budget device_budget_;
  SlabPool pinned_;
  SlabPool pageable_;
  SlabPool on_device_;
  std::atomic<size_t> adopted_pinned_ = 0;
  std::atomic<size_t> adopted_pageable_ = 0;
  Workspace workspace_;
  // Sessions take their memory one at a time, so that room made for one goes to no other.
  Mutex mutex_;
  std::list<WorkspaceSize> workspace_claims_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
