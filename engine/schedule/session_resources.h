#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engine/memory/memory_pools.h"
#include "engine/memory/picture_table.h"
#include "engine/plan/plan.h"
#include "engine/schedule/admission.h"

namespace vmafd {

// All that an open session holds. It must live until the device has finished the session's batches.
struct SessionResources {
  SessionResources(std::unique_ptr<Admission::Reservation> reservation,
                   std::shared_ptr<const Plan> plan, const SessionLayout& layout,
                   SessionMemory memory, std::vector<std::unique_ptr<FrameSource>> sources)
      : reservation(std::move(reservation)),
        plan(std::move(plan)),
        memory(std::move(memory)),
        pictures(*this->plan, layout, this->memory, std::move(sources)) {}

  // Where the sums of a frame inside the window are read back to.
  uint8_t* sums_of(int64_t frame) const {
    return memory.host_sums.get() + frame % plan->acceptance.window * plan->sums_bytes;
  }

  // Declared first, so that it is given back after the memory that it stands for.
  const std::unique_ptr<Admission::Reservation> reservation;
  const std::shared_ptr<const Plan> plan;
  const SessionMemory memory;
  PictureTable pictures;
};

}  // namespace vmafd
