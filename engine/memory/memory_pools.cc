#include "engine/memory/memory_pools.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

// The driver's own lack of memory comes without a hint.
bool ExceedsBudget(const absl::Status& status) { return RetryHint(status).has_value(); }

}  // namespace

MemoryPools::MemoryPools(Device& device, const MemoryOptions& options, Observer& observer,
                         std::function<bool()> evict)
    : device_(device),
      observer_(observer),
      options_(options),
      evict_(std::move(evict)),
      host_budget_("pinned", options.pinned_budget),
      device_budget_("device", options.device_budget),
      pinned_(device, Memory::kPinned, host_budget_, options.separate_buffers),
      pageable_(device, Memory::kPageable, host_budget_, /*separate=*/true),
      on_device_(device, Memory::kDevice, device_budget_, options.separate_buffers) {}

absl::Status MemoryPools::Reserve() {
  const absl::Status pinned =
      pinned_.Reserve(std::min(options_.pinned_reserve, options_.pinned_budget));
  if (!pinned.ok()) WarnOfPageable(pinned);
  return on_device_.Reserve(std::min(options_.device_reserve, options_.device_budget));
}

absl::StatusOr<SessionMemory> MemoryPools::Take(const SessionLayout& layout, RingLender lend_ring) {
  SessionMemory memory;
  {
    const MutexLock lock(mutex_);
    const absl::Status status =
        WithEffort(on_device_, [&](Effort effort) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
          return TakeOnDevice(layout, effort, memory);
        });
    // What the GPU itself lacks now, it may have once other sessions have ended.
    if (absl::IsResourceExhausted(status) && on_device_.use().live > 0)
      return NoRoomNow(status.message());
    VMAFD_RETURN_IF_ERROR(status);
  }
  VMAFD_ASSIGN_OR_RETURN(memory.outside_host_charge, ChargeHostBudget(layout.outside_host_bytes));
  if (layout.host_ring_bytes > 0) memory.host_ring = lend_ring(layout.host_ring_bytes);
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(
      WithEffort(pinned_, [&](Effort effort) { return TakeOnHost(layout, effort, memory); }));
  return memory;
}

absl::StatusOr<Buffer> MemoryPools::TakeToKeep(size_t bytes) {
  absl::StatusOr<Buffer> taken;
  const MutexLock lock(mutex_);
  WithEffort(on_device_, [&](Effort effort) {
    taken = on_device_.Take(bytes, SlabBytes(effort));
    return taken.status();
  }).IgnoreError();
  return taken;
}

absl::Status MemoryPools::WithEffort(SlabPool& pool,
                                     absl::FunctionRef<absl::Status(Effort)> attempt) {
  absl::Status status = attempt(Effort::kWholeSlabs);
  if (!absl::IsResourceExhausted(status)) return status;
  pool.FreeUnusedSlabs();
  status = attempt(Effort::kAfterFreeingUnused);
  while (absl::IsResourceExhausted(status) && &pool == &on_device_ && evict_ && evict_()) {
    pool.FreeUnusedSlabs();
    status = attempt(Effort::kAfterFreeingUnused);
  }
  if (!ExceedsBudget(status)) return status;
  // A batch may still hold a workspace that no session has reserved any more.
  if (&pool == &on_device_) workspace_.AwaitOldBuffers();
  pool.FreeUnusedSlabs();
  return attempt(Effort::kLastResort);
}

size_t MemoryPools::SlabBytes(Effort effort) const {
  return effort == Effort::kWholeSlabs ? options_.slab_bytes : 0;
}

absl::Status MemoryPools::TakeOnDevice(const SessionLayout& layout, Effort effort,
                                       SessionMemory& memory) {
  const auto take = [&](size_t bytes) { return on_device_.Take(bytes, SlabBytes(effort)); };
  SessionMemory taken;
  VMAFD_ASSIGN_OR_RETURN(taken.device_ring, take(layout.device_ring_bytes));
  VMAFD_ASSIGN_OR_RETURN(taken.device_constants, take(layout.constants_bytes));
  VMAFD_ASSIGN_OR_RETURN(taken.device_table, take(layout.table_bytes));
  VMAFD_ASSIGN_OR_RETURN(taken.device_own, take(layout.own_bytes));
  VMAFD_RETURN_IF_ERROR(FitWorkspace(layout.workspace, effort));
  const auto claim = workspace_claims_.insert(workspace_claims_.end(), layout.workspace);
  taken.workspace_claim = std::shared_ptr<void>(nullptr, [this, claim](void*) {
    const MutexLock lock(mutex_);
    workspace_claims_.erase(claim);
    ShrinkWorkspace();
  });
  memory = std::move(taken);
  return absl::OkStatus();
}

absl::Status MemoryPools::TakeOnHost(const SessionLayout& layout, Effort effort,
                                     SessionMemory& memory) {
  if (effort == Effort::kLastResort && options_.reclaim) options_.reclaim();
  const auto take = [&](size_t bytes) { return TakePinnedOrPageable(bytes, effort); };
  VMAFD_ASSIGN_OR_RETURN(
      Buffer ring, memory.host_ring != nullptr ? memory.host_ring : take(layout.host_ring_bytes));
  VMAFD_ASSIGN_OR_RETURN(Buffer sums, take(layout.sums_bytes));
  VMAFD_ASSIGN_OR_RETURN(Buffer constants, take(layout.constants_bytes));
  VMAFD_ASSIGN_OR_RETURN(Buffer own, take(layout.own_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory.host_table, take(layout.table_bytes));
  memory.host_ring = std::move(ring);
  memory.host_own = std::move(own);
  memory.host_sums = std::move(sums);
  memory.host_constants = std::move(constants);
  return absl::OkStatus();
}

absl::StatusOr<Buffer> MemoryPools::TakePinnedOrPageable(size_t bytes, Effort effort) {
  absl::StatusOr<Buffer> pinned = pinned_.Take(bytes, SlabBytes(effort));
  if (pinned.ok() || ExceedsBudget(pinned.status())) return pinned;
  WarnOfPageable(pinned.status());
  return pageable_.Take(bytes, 0);
}

absl::Status MemoryPools::FitWorkspace(WorkspaceSize extra, Effort effort) {
  WorkspaceSize claimed;
  for (const WorkspaceSize& claim : workspace_claims_) claimed = claimed.Covering(claim);
  const WorkspaceSize wanted = claimed.Covering(extra);
  if (wanted == workspace_.size()) return absl::OkStatus();
  if (effort != Effort::kLastResort) {
    return workspace_.Resize(
        wanted, [&](size_t bytes) { return on_device_.Take(bytes, SlabBytes(effort)); });
  }
  return workspace_.ResizeAfterRelease(wanted, claimed, [&](size_t bytes) {
    // The slabs that the old buffers leave behind have the wrong sizes.
    on_device_.FreeUnusedSlabs();
    return on_device_.Take(bytes, 0);
  });
}

void MemoryPools::ShrinkWorkspace() {
  // If this fails the workspace stays as large as it was, and Tidy tries again.
  WithEffort(on_device_, [&](Effort effort) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return FitWorkspace({}, effort);
  }).IgnoreError();
}

void MemoryPools::Tidy() {
  const MutexLock lock(mutex_);
  ShrinkWorkspace();
  on_device_.FreeLongUnusedSlabs(kTidyCallsBeforeFreeing);
}

absl::StatusOr<std::shared_ptr<void>> MemoryPools::ChargeHostBudget(size_t bytes) {
  if (bytes == 0) return nullptr;
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(WithEffort(pinned_, [&](Effort effort) {
    if (effort == Effort::kLastResort && options_.reclaim) options_.reclaim();
    return host_budget_.Charge(bytes);
  }));
  return std::shared_ptr<void>(nullptr, [this, bytes](void*) { host_budget_.Refund(bytes); });
}

absl::StatusOr<Buffer> MemoryPools::Adopt(size_t bytes,
                                          const std::function<absl::StatusOr<Buffer>()>& make) {
  VMAFD_ASSIGN_OR_RETURN(std::shared_ptr<void> charge, ChargeHostBudget(bytes));
  absl::StatusOr<Buffer> made = make();
  if (!made.ok()) return made;
  uint8_t* const data = made->get();
  const absl::Status status = device_.Pin(data, bytes);
  if (!status.ok()) WarnOfPageable(status);
  const bool pinned = status.ok();
  (pinned ? adopted_pinned_ : adopted_pageable_) += bytes;
  return Buffer(data, [this, pinned, bytes, charge, memory = *std::move(made)](uint8_t*) mutable {
    if (pinned) device_.Unpin(memory.get());
    memory.reset();
    charge.reset();
    (pinned ? adopted_pinned_ : adopted_pageable_) -= bytes;
  });
}

MemoryReport MemoryPools::report() const {
  const auto with = [](MemoryUse use, size_t adopted) {
    return MemoryUse{use.live + adopted, use.reserved + adopted};
  };
  return {with(pinned_.use(), adopted_pinned_), with(pageable_.use(), adopted_pageable_),
          on_device_.use()};
}

void MemoryPools::WarnOfPageable(const absl::Status& cause) {
  observer_.OnWarning(
      absl::StrCat("using pageable memory, which uploads slowly: ", cause.message()));
}

}  // namespace vmafd
