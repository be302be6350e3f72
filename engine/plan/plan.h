// A request, worked out once: the kernels that each batch runs, and where everything lies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/plan/features.h"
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
  // Its pictures, as places in Plan::picture_bytes. A metric has a distorted picture for each of
  // its renditions. A conversion has one, its target, and a check has none.
  int reference_picture;
  std::vector<int> distorted_pictures;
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
  // Whether an earlier step's kernels leave its sums, so that it launches none.
  bool is_taken_over = false;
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
  // Empty unless a metric reads them.
  std::vector<double> sensitivities;
  // Without the session's id, device and fingerprint, and without the layout of its slots.
  Acceptance acceptance;
  std::vector<Group> groups;

  // A batch runs these in turn. Each check has the number of its input beside it.
  std::vector<Step> checks;
  std::vector<int> checked_inputs;
  std::vector<Step> conversions;
  std::vector<Step> metrics;
  // For each rendition and each of its group's features.uses, the step's place in `metrics`.
  std::vector<std::vector<size_t>> steps_of_rendition;

  // The size of each picture that a frame has on the device: the inputs in order, and then the
  // targets of the conversions.
  std::vector<size_t> picture_bytes;
  // How many earlier frames the kernels read.
  int history = 0;
  // A frame's scores need the sums from sums_before frames earlier to sums_after later, and those
  // of frame warm_up.
  int sums_before = 0;
  int sums_after = 0;
  int warm_up = 0;
  // The most frames in a batch.
  int batch_frames = 1;

  // For each frame. A stream clears the sums and cells of a whole batch at once.
  size_t sums_bytes = 0;
  size_t cells_bytes = 0;
  size_t scratch_bytes = 0;
  size_t constants_bytes = 0;
  // Of the finished maps of all renditions.
  size_t map_bytes = 0;

  int input_count() const { return static_cast<int>(acceptance.inputs.size()); }
  const Format& input_format(int input) const {
    return input == 0 ? request.reference : request.renditions[input - 1];
  }
  // The most frames that the device holds at a time: the window, and the history before it.
  int frames_held() const { return acceptance.window + history; }
  // Whether the session's frame lies in the range to report, and whether subsampling keeps it too.
  bool InRange(int64_t frame) const;
  bool Reports(int64_t frame) const;
};

// Fails, naming the cause, for whatever the request cannot have. It allocates nothing large.
absl::StatusOr<std::unique_ptr<const Plan>> MakePlan(const Request& request,
                                                     const ModelStore& models, bool on_gpu,
                                                     MetricList metrics = AllMetrics(),
                                                     const std::stop_token& abandoned = {});

// What that gives once `abandoned` is requested.
inline absl::Status Abandoned() { return absl::CancelledError("the opening was abandoned"); }

}  // namespace vmafd
