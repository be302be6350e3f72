// What an encode must reach, as --require spells it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace vmafd {

struct Requirement {
  enum class Measure : uint8_t {
    // `name` is that of a figure for the whole clip. For all others it is a column's.
    kAggregate,
    kMean,
    kHarmonicMean,
    // Also min, median and max.
    kPercentile,
    // The mean of the worst stretch of so many seconds.
    kWorstWindow,
  };

  // An undefined value never does.
  bool IsMetBy(double value) const;

  std::string text;
  std::string name;
  Measure measure = Measure::kAggregate;
  // The percent, or the seconds.
  double parameter = 0;
  // Whether it bounds how much worse the measure is than in an earlier log.
  bool is_of_drop = false;
  bool is_lower_limit = true;
  bool allows_equal = true;
  double limit = 0;
};

// NAME[.STATISTIC][.drop], then <, <=, > or >=, then a number. A name may have dots.
absl::StatusOr<Requirement> ParseRequirement(std::string_view text);
// The same without a drop, or a number alone. That gives a limit on a mean, with no name.
absl::StatusOr<Requirement> ParseTarget(std::string_view text);

}  // namespace vmafd
