// The buffers of a session, and the pools that they come from.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "engine/loans.h"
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
  // Null if frames are written straight into the device's ring.
  Buffer host_ring;
  // Each host slot's sums.
  Buffer host_sums;
  Buffer host_constants;
  Buffer device_ring;
  Buffer device_constants;
  std::shared_ptr<const Workspace> workspace;
  // Null if there is a host ring.
  std::unique_ptr<Loans> loans;

  bool in_place() const { return host_ring == nullptr; }
  // Where a frame is written, and where kernels read it.
  uint8_t* host_slot(const Plan& plan, int64_t frame) const;
  uint8_t* device_slot(const Plan& plan, int64_t frame) const;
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
  // For the CPU: a session that brings no ring gets none on the host, which saves a copy of each
  // frame. Whoever writes the frames could then change them under the kernels.
  bool in_place = false;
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

  absl::Status Reserve();
  // Fails if the session would exceed a budget even alone.
  absl::Status CheckAlone(const Plan& plan) const;
  // `host_ring` is the caller's own ring, or null. Never waits for memory, and takes all or
  // nothing.
  absl::StatusOr<std::shared_ptr<const SessionMemory>> Take(const Plan& plan, Buffer host_ring);
  // If the budget allows, has the caller make memory, and pins that, if it can, for as long as the
  // result lives. Stalls the device.
  absl::StatusOr<Buffer> Adopt(size_t bytes, const std::function<absl::StatusOr<Buffer>()>& make);
  MemoryReport report() const;

 private:
  // These need the mutex.
  absl::Status CheckRoom(const Plan& plan, bool with_ring);
  absl::StatusOr<std::shared_ptr<const SessionMemory>> Carve(const Plan& plan, Buffer host_ring,
                                                             size_t slab_bytes);
  absl::StatusOr<Buffer> TakeHost(size_t bytes, size_t slab_bytes);
  // The workspace that the plan would use. A new one has no buffers yet.
  std::shared_ptr<Workspace> WorkspaceFor(const Plan& plan) const;
  void WarnOfPageable(const absl::Status& cause);

  Device& device_;
  Observer& observer_;
  const MemoryOptions options_;
  Budget host_budget_;
  Budget device_budget_;
  SlabPool pinned_;
  SlabPool pageable_;
  SlabPool on_device_;
  std::atomic<size_t> adopted_pinned_ = 0;
  std::atomic<size_t> adopted_pageable_ = 0;
  // Sessions take their memory one at a time. This also guards workspace_: the newest, and so the
  // largest, of those in use.
  std::mutex mutex_;
  std::weak_ptr<Workspace> workspace_;
};

}  // namespace vmafd
