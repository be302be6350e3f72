// Keeps the scores that a program gives to vmaf_import_feature_score.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "client/libvmaf/helper/log_parts.h"

namespace vmafd::libvmaf {

// Names are a feature's own or its name in logs. Only the indices that are a multiple of
// `subsample` are pooled and logged.
class ImportedScores {
 public:
  absl::Status Add(const std::string& name, int64_t index, double value);

  bool empty() const { return scores_.empty(); }
  bool Has(const std::string& name) const;
  // Of a name that it has. `first` and `last` are inclusive.
  absl::StatusOr<Pooled> Pool(const std::string& name, int64_t first, int64_t last,
                              int subsample) const;
  // Adds a column for each name. A frame that lacks a score gets NaN, which is not pooled.
  void AddTo(LogParts& log, int subsample) const;

 private:
  // By name in logs, then by index.
  std::map<std::string, std::map<int64_t, double>> scores_;
};

}  // namespace vmafd::libvmaf
