// The host's end of a session: from each frame's sums to scores and pooled values.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "engine/plan/plan.h"
#include "engine/scores/pooling.h"

namespace vmafd {

// Not thread-safe. The plan outlives it.
class Scorer {
 public:
  explicit Scorer(const Plan& plan);

  // Takes the next frame's sums, and appends the scores that became final. A rendition that the
  // frame lacks has ended. Fails if the frame had a sample out of range.
  absl::Status Add(const uint8_t* sums, uint32_t renditions, std::vector<FrameScores>& out);
  // Appends the remaining scores of a rendition whose last frame has been added. Repeats do
  // nothing.
  void End(int rendition, std::vector<FrameScores>& out);
  Summary Summarise() const;

 private:
  class Window;
  struct Frame {
    std::vector<uint8_t> sums;
    uint32_t renditions;
  };
  struct Rendition {
    const Group* group;
    Pooler pooler;
    int64_t added = 0;
    int64_t scored = 0;
  };

  void ScoreNext(int rendition, std::vector<FrameScores>& out);

  const Plan& plan_;
  // A ring of the frames that a score may still need.
  std::vector<Frame> frames_;
  int64_t added_ = 0;
  std::vector<Rendition> renditions_;
  std::vector<double> values_;
};

}  // namespace vmafd
