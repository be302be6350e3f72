// A request, worked out once: the kernels that each batch runs, and where everything lies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/features.h"
#include "engine/scores/model_store.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"
#include "kernels/common/metric.h"

namespace vmafd {

// A stage with its pictures and its memory.
struct Step {
  std::unique_ptr<Stage> stage;
  // Bit r is set if the step serves rendition r. It runs while one of those goes on.
  uint32_t renditions;
  // In a device slot. A metric has a picture for each of its renditions; a conversion has its
  // target.
  size_t reference_offset;
  std::vector<size_t> picture_offsets;
  // False if it may leave out the frames that are not reported.
  bool every_frame;

  // The stage's extents, rounded up.
  Extent sums;
  Extent cells;
  Extent scratch;
  // In a frame's sums, in its cells, and in the session's constants.
  size_t sums_offset;
  size_t cells_offset;
  size_t constants_offset;
};

// The renditions that are scored in one format. They share the work on the reference.
struct Group {
  Format format;
  uint32_t renditions = 0;
  FeatureSet features;
};

// Immutable once made.
struct Plan {
  Request request;
  std::vector<Model> models;
  // Without the session's id, device and fingerprint.
  Acceptance acceptance;
  std::vector<Group> groups;

  // A batch runs these in turn. Each check has the number of its input beside it.
  std::vector<Step> checks;
  std::vector<int> checked_inputs;
  std::vector<Step> conversions;
  std::vector<Step> metrics;
  // For each rendition, the place among those of each of its group's features.uses.
  std::vector<std::vector<size_t>> steps_of_rendition;

  // The earlier frames that kernels read. The device's ring has that many more slots than the
  // host's.
  int history = 0;
  // A frame's scores need the sums from sums_before frames earlier to sums_after later, and those
  // of frame warm_up.
  int sums_before = 0;
  int sums_after = 0;
  int warm_up = 0;
  int batch_frames = 1;

  // A device slot is a host slot followed by the converted pictures.
  size_t device_slot_bytes = 0;
  // For each frame. A stream clears the sums and cells of a whole batch at once.
  size_t sums_bytes = 0;
  size_t cells_bytes = 0;
  size_t scratch_bytes = 0;
  size_t constants_bytes = 0;

  int device_slots() const { return acceptance.window + history; }
  // Whether the session's frame lies in the range to report, and whether subsampling keeps it too.
  bool InRange(int64_t frame) const;
  bool Reports(int64_t frame) const;
};

// Fails, naming the cause, for whatever the request cannot have. It allocates nothing large.
absl::StatusOr<std::unique_ptr<const Plan>> MakePlan(const Request& request,
                                                     const ModelStore& models, bool on_gpu);

}  // namespace vmafd
