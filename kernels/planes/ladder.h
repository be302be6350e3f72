// Shares the work on the reference among a ladder's renditions. The first leads: it does that work,
// and leaves the results in the reference's scratch. The others follow in a launch of their own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "kernels/common/batch.h"

namespace vmafd::planes {

enum class Part : uint8_t { kAlone, kLeader, kFollower };

// Calls launch(batch, part) for the first rendition, and then for any others. In each batch the
// renditions count from 0.
template <typename Launch>
void LeadAndFollow(Batch batch, Launch launch) {
  Batch first = batch;
  first.renditions = 1;
  launch(first, batch.renditions == 1 ? Part::kAlone : Part::kLeader);
  if (--batch.renditions == 0) return;
  auto& columns = batch.pictures.column_of_side;
  std::shift_left(std::begin(columns) + 1, std::end(columns), 1);
  for (Region* region : {&batch.sums, &batch.cells, &batch.scratch})
    region->pair_offset += region->pair_stride;
  launch(batch, Part::kFollower);
}

}  // namespace vmafd::planes
