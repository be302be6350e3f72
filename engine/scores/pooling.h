#pragma once

#include <cstdint>
#include <vector>

#include "engine/scores/results.h"

namespace vmafd {

// Pools one rendition's frames in constant memory. The sums are ordered, so frames must be added in
// order, and two poolers cannot be merged.
class Pooler {
 public:
  explicit Pooler(const RenditionTerms& terms);

  void Add(const FrameScores& scores);
  RenditionSummary Summarise() const;

 private:
  struct Column {
    double min;
    double max;
    double sum;
    double inverse_sum;
  };
  struct Total {
    Aggregate aggregate;
    unsigned __int128 sum;
    double real_sum;
  };

  std::vector<Column> columns_;
  std::vector<Total> totals_;
  int64_t reported_ = 0;
  int64_t seen_ = 0;
};

}  // namespace vmafd
