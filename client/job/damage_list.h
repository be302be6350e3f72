#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace vmafd {

// The runs of damaged frames in one file. It keeps the first few.
class DamageList {
 public:
  // In order. A frame may repeat.
  void Add(int64_t frame) {
    if (!runs_.empty() && frame <= runs_.back().second + 1) {
      runs_.back().second = frame;
    } else if (runs_.size() < kMostRuns) {
      runs_.emplace_back(frame, frame);
    } else {
      has_more_ = true;
    }
  }

  // "10-47, 96-143", or empty.
  std::string ToString() const {
    std::string text;
    for (const auto& [first, last] : runs_)
      absl::StrAppend(&text, text.empty() ? "" : ", ", first, "-", last);
    return has_more_ ? text + " and later ones" : text;
  }

 private:
  static constexpr size_t kMostRuns = 10;

  std::vector<std::pair<int64_t, int64_t>> runs_;
  bool has_more_ = false;
};

}  // namespace vmafd
