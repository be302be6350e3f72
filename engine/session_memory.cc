#include "engine/session_memory.h"

#include <algorithm>

#include "base/status.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

size_t HostBytes(const Plan& plan, bool with_ring) {
  const Acceptance& terms = plan.acceptance;
  return (with_ring ? terms.window * terms.slot_bytes : 0) +
         Aligned(terms.window * plan.sums_bytes) + plan.constants_bytes;
}

size_t DeviceBytes(const Plan& plan) {
  return plan.device_slots() * plan.device_slot_bytes + plan.constants_bytes;
}

Workspace LeastWorkspace(const Plan& plan) {
  return {plan.batch_frames * (plan.sums_bytes + plan.cells_bytes),
          plan.batch_frames * plan.scratch_bytes};
}

size_t DeviceBytes(const Workspace& workspace) {
  return kStreams * (Aligned(workspace.cleared_bytes) + workspace.scratch_bytes);
}

}  // namespace

uint8_t* SessionMemory::host_slot(const Plan& plan, int64_t frame) const {
  return in_place() ? device_slot(plan, frame)
                    : host_ring.get() + plan.acceptance.slot_start(frame);
}

uint8_t* SessionMemory::device_slot(const Plan& plan, int64_t frame) const {
  return device_ring.get() + frame % plan.device_slots() * plan.device_slot_bytes;
}

MemoryPools::MemoryPools(Device& device, const MemoryOptions& options, Observer& observer)
    : device_(device),
      observer_(observer),
      options_(options),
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

absl::Status MemoryPools::CheckAlone(const Plan& plan) const {
  VMAFD_RETURN_IF_ERROR(host_budget_.Check(HostBytes(plan, /*with_ring=*/!options_.in_place), 0));
  return device_budget_.Check(DeviceBytes(plan) + DeviceBytes(LeastWorkspace(plan)), 0);
}

absl::Status MemoryPools::CheckRoom(const Plan& plan, bool with_ring) {
  const std::shared_ptr<Workspace> workspace = WorkspaceFor(plan);
  const size_t bytes =
      DeviceBytes(plan) + (workspace == workspace_.lock() ? 0 : DeviceBytes(*workspace));
  VMAFD_RETURN_IF_ERROR(
      device_budget_.Check(std::min(bytes, device_budget_.limit()), on_device_.use().live));
  const auto check_host = [&] {
    const MemoryReport memory = report();
    return host_budget_.Check(HostBytes(plan, with_ring),
                              memory.pinned.live + memory.pageable.live);
  };
  if (!check_host().ok() && options_.reclaim) options_.reclaim();
  return check_host();
}

absl::StatusOr<std::shared_ptr<const SessionMemory>> MemoryPools::Take(const Plan& plan,
                                                                       Buffer host_ring) {
  const std::lock_guard lock(mutex_);
  // So that a refusal under load never calls the driver.
  VMAFD_RETURN_IF_ERROR(CheckRoom(plan, host_ring == nullptr && !options_.in_place));
  auto memory = Carve(plan, host_ring, options_.slab_bytes);
  if (!absl::IsResourceExhausted(memory.status())) return memory;
  // The slabs have the wrong sizes. On an idle engine all of them go.
  pinned_.FreeUnusedSlabs();
  on_device_.FreeUnusedSlabs();
  memory = Carve(plan, std::move(host_ring), 0);
  return absl::IsResourceExhausted(memory.status()) && on_device_.use().live > 0
             ? NoRoomNow(memory.status().message())
             : memory;
}

absl::StatusOr<std::shared_ptr<const SessionMemory>> MemoryPools::Carve(const Plan& plan,
                                                                        Buffer host_ring,
                                                                        size_t slab_bytes) {
  const Acceptance& terms = plan.acceptance;
  auto memory = std::make_shared<SessionMemory>();
  VMAFD_ASSIGN_OR_RETURN(memory->device_ring,
                         on_device_.Take(plan.device_slots() * plan.device_slot_bytes, slab_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory->device_constants,
                         on_device_.Take(plan.constants_bytes, slab_bytes));
  const std::shared_ptr<Workspace> workspace = WorkspaceFor(plan);
  for (int stream = 0; stream < kStreams && workspace != workspace_.lock(); ++stream) {
    VMAFD_ASSIGN_OR_RETURN(workspace->cleared[stream],
                           on_device_.Take(workspace->cleared_bytes, slab_bytes));
    VMAFD_ASSIGN_OR_RETURN(workspace->scratch[stream],
                           on_device_.Take(workspace->scratch_bytes, slab_bytes));
  }
  if (host_ring == nullptr && !options_.in_place) {
    VMAFD_ASSIGN_OR_RETURN(host_ring, TakeHost(terms.window * terms.slot_bytes, slab_bytes));
  }
  memory->host_ring = std::move(host_ring);
  if (memory->in_place()) memory->loans = std::make_unique<Loans>(plan);
  VMAFD_ASSIGN_OR_RETURN(memory->host_sums, TakeHost(terms.window * plan.sums_bytes, slab_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory->host_constants, TakeHost(plan.constants_bytes, slab_bytes));
  std::fill_n(memory->host_constants.get(), plan.constants_bytes, 0);
  for (const auto* steps : {&plan.checks, &plan.conversions, &plan.metrics}) {
    for (const Step& step : *steps) {
      std::ranges::copy(step.stage->needs().constants,
                        memory->host_constants.get() + step.constants_offset);
    }
  }
  memory->workspace = workspace;
  workspace_ = workspace;
  return memory;
}

absl::StatusOr<Buffer> MemoryPools::Adopt(size_t bytes,
                                          const std::function<absl::StatusOr<Buffer>()>& make) {
  if (!host_budget_.Charge(bytes).ok()) {
    const std::lock_guard lock(mutex_);
    pinned_.FreeUnusedSlabs();
    VMAFD_RETURN_IF_ERROR(host_budget_.Charge(bytes));
  }
  absl::StatusOr<Buffer> made = make();
  if (!made.ok()) {
    host_budget_.Refund(bytes);
    return made;
  }
  uint8_t* const data = made->get();
  const absl::Status status = device_.Pin(data, bytes);
  if (!status.ok()) WarnOfPageable(status);
  const bool pinned = status.ok();
  (pinned ? adopted_pinned_ : adopted_pageable_) += bytes;
  return Buffer(data, [this, pinned, bytes, memory = *std::move(made)](uint8_t*) mutable {
    if (pinned) device_.Unpin(memory.get());
    memory.reset();
    host_budget_.Refund(bytes);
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

absl::StatusOr<Buffer> MemoryPools::TakeHost(size_t bytes, size_t slab_bytes) {
  absl::StatusOr<Buffer> pinned = pinned_.Take(bytes, slab_bytes);
  // Only the budget gives a hint.
  if (pinned.ok() || RetryHint(pinned.status())) return pinned;
  WarnOfPageable(pinned.status());
  return pageable_.Take(bytes, 0);
}

std::shared_ptr<Workspace> MemoryPools::WorkspaceFor(const Plan& plan) const {
  Workspace wanted = LeastWorkspace(plan);
  if (auto current = workspace_.lock(); current != nullptr && !options_.separate_buffers) {
    if (current->cleared_bytes >= wanted.cleared_bytes &&
        current->scratch_bytes >= wanted.scratch_bytes)
      return current;
    // Sessions keep the one that they have, and it goes with the last of them.
    wanted.cleared_bytes = std::max(wanted.cleared_bytes, current->cleared_bytes);
    wanted.scratch_bytes = std::max(wanted.scratch_bytes, current->scratch_bytes);
  }
  return std::make_shared<Workspace>(wanted);
}

void MemoryPools::WarnOfPageable(const absl::Status& cause) {
  observer_.OnWarning(
      absl::StrCat("using pageable memory, which uploads slowly: ", cause.message()));
}

}  // namespace vmafd
