#include "engine/session_memory.h"

#include <algorithm>

#include "base/status.h"

namespace vmafd {

MemoryPools::MemoryPools(Device& device, const MemoryOptions& options, Observer& observer)
    : device_(device),
      observer_(observer),
      separate_(options.separate_buffers),
      pinned_(device, Memory::kPinned, options.slab_bytes, separate_),
      pageable_(device, Memory::kPageable, 0, /*separate=*/true),
      on_device_(device, Memory::kDevice, options.slab_bytes, separate_) {}

absl::Status MemoryPools::Reserve(const MemoryOptions& options) {
  if (const absl::Status pinned = pinned_.Reserve(options.pinned_reserve); !pinned.ok()) {
    WarnOfPageable(pinned);
  }
  return on_device_.Reserve(options.device_reserve);
}

absl::StatusOr<std::shared_ptr<const SessionMemory>> MemoryPools::Take(const Plan& plan,
                                                                       Buffer host_ring) {
  const Acceptance& terms = plan.acceptance;
  auto memory = std::make_shared<SessionMemory>();
  VMAFD_ASSIGN_OR_RETURN(memory->device_ring,
                         on_device_.Take(plan.device_slots() * plan.device_slot_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory->device_constants, on_device_.Take(plan.constants_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory->workspace, TakeWorkspace(plan));
  if (host_ring == nullptr) {
    VMAFD_ASSIGN_OR_RETURN(host_ring, TakeHost(terms.window * terms.slot_bytes));
  }
  memory->host_ring = std::move(host_ring);
  VMAFD_ASSIGN_OR_RETURN(memory->host_sums, TakeHost(terms.window * plan.sums_bytes));
  VMAFD_ASSIGN_OR_RETURN(memory->host_constants, TakeHost(plan.constants_bytes));
  std::fill_n(memory->host_constants.get(), plan.constants_bytes, 0);
  for (const auto* steps : {&plan.checks, &plan.conversions, &plan.metrics}) {
    for (const Step& step : *steps) {
      std::ranges::copy(step.stage->needs().constants,
                        memory->host_constants.get() + step.constants_offset);
    }
  }
  return memory;
}

Buffer MemoryPools::Adopt(Buffer memory, size_t bytes) {
  uint8_t* const data = memory.get();
  const absl::Status status = device_.Pin(data, bytes);
  if (!status.ok()) WarnOfPageable(status);
  const bool pinned = status.ok();
  (pinned ? adopted_pinned_ : adopted_pageable_) += bytes;
  return Buffer(data, [this, pinned, bytes, memory = std::move(memory)](uint8_t*) mutable {
    if (pinned) device_.Unpin(memory.get());
    memory.reset();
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

absl::StatusOr<Buffer> MemoryPools::TakeHost(size_t bytes) {
  absl::StatusOr<Buffer> pinned = pinned_.Take(bytes);
  if (pinned.ok()) return pinned;
  WarnOfPageable(pinned.status());
  return pageable_.Take(bytes);
}

absl::StatusOr<std::shared_ptr<const Workspace>> MemoryPools::TakeWorkspace(const Plan& plan) {
  auto workspace =
      std::make_shared<Workspace>(plan.batch_frames * (plan.sums_bytes + plan.cells_bytes),
                                  plan.batch_frames * plan.scratch_bytes);
  const std::lock_guard lock(mutex_);
  if (auto current = workspace_.lock(); current != nullptr && !separate_) {
    if (current->cleared_bytes >= workspace->cleared_bytes &&
        current->scratch_bytes >= workspace->scratch_bytes) {
      return current;
    }
    // Sessions keep the one that they have, and it goes with the last of them.
    workspace->cleared_bytes = std::max(workspace->cleared_bytes, current->cleared_bytes);
    workspace->scratch_bytes = std::max(workspace->scratch_bytes, current->scratch_bytes);
  }
  for (int stream = 0; stream < kStreams; ++stream) {
    VMAFD_ASSIGN_OR_RETURN(workspace->cleared[stream], on_device_.Take(workspace->cleared_bytes));
    VMAFD_ASSIGN_OR_RETURN(workspace->scratch[stream], on_device_.Take(workspace->scratch_bytes));
  }
  workspace_ = workspace;
  return workspace;
}

void MemoryPools::WarnOfPageable(const absl::Status& cause) {
  observer_.OnWarning(
      absl::StrCat("using pageable memory, which uploads slowly: ", cause.message()));
}

}  // namespace vmafd
