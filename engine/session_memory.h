// The buffers of a session, and the pools that they come from.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "engine/observer.h"
#include "engine/plan.h"
#include "engine/slab_pool.h"

namespace vmafd {

// The streams that run kernels. With the one that uploads, they fit CUDA's 8 hardware queues.
inline constexpr int kStreams = 4;

// Memory that belongs to the streams. A stream runs one batch at a time, so all sessions that fit
// share it.
struct Workspace {
  size_t cleared_bytes;
  size_t scratch_bytes;
  // A batch's sums, then its cells.
  std::array<Buffer, kStreams> cleared;
  std::array<Buffer, kStreams> scratch;
};

struct SessionMemory {
  Buffer host_ring;
  // Each host slot's sums.
  Buffer host_sums;
  Buffer host_constants;
  Buffer device_ring;
  Buffer device_constants;
  std::shared_ptr<const Workspace> workspace;
};

struct MemoryOptions {
  // Taken at the start, so that sessions which fit never call the driver's allocators.
  size_t pinned_reserve = 0;
  size_t device_reserve = 0;
  // The least that a pool grows by.
  size_t slab_bytes = 0;
  // One allocation for each buffer, so that sanitizers see overruns and leaks.
  bool separate_buffers = false;
};

struct MemoryReport {
  MemoryUse pinned;
  // Host memory that could not be pinned.
  MemoryUse pageable;
  MemoryUse device;

  bool operator==(const MemoryReport&) const = default;
};

// Thread-safe. It outlives what it hands out.
class MemoryPools {
 public:
  MemoryPools(Device& device, const MemoryOptions& options, Observer& observer);

  absl::Status Reserve(const MemoryOptions& options);
  // `host_ring` is the caller's own ring, or null.
  absl::StatusOr<std::shared_ptr<const SessionMemory>> Take(const Plan& plan, Buffer host_ring);
  // Pins the caller's memory, if it can, for as long as the result lives. Stalls the device.
  Buffer Adopt(Buffer memory, size_t bytes);
  MemoryReport report() const;

 private:
  absl::StatusOr<Buffer> TakeHost(size_t bytes);
  absl::StatusOr<std::shared_ptr<const Workspace>> TakeWorkspace(const Plan& plan);
  void WarnOfPageable(const absl::Status& cause);

  Device& device_;
  Observer& observer_;
  const bool separate_;
  SlabPool pinned_;
  SlabPool pageable_;
  SlabPool on_device_;
  std::atomic<size_t> adopted_pinned_ = 0;
  std::atomic<size_t> adopted_pageable_ = 0;
  // Guards workspace_: the newest, and so the largest, of those in use.
  std::mutex mutex_;
  std::weak_ptr<const Workspace> workspace_;
};

}  // namespace vmafd
