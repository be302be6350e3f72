// The scores of an earlier log, against which a requirement measures a drop.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/decide/requirement.h"

namespace vmafd {

// It has only what the requirements need. A score that a JSON log gives as null is NaN.
struct Baseline {
  std::map<std::string, std::vector<double>, std::less<>> columns;
  std::map<std::string, double, std::less<>> aggregates;
};

// Takes a JSON, XML or CSV log of vmafc or of libvmaf. Fails if it lacks a score whose drop is
// asked.
absl::StatusOr<Baseline> ParseBaseline(std::string_view log,
                                       std::span<const Requirement> requirements);
// The same for a file. Without a requirement of a drop, it reads nothing.
absl::StatusOr<Baseline> ReadBaseline(const std::string& path,
                                      std::span<const Requirement> requirements);

}  // namespace vmafd
