#include "client/decide/requirement.h"

#include <cmath>
#include <cstddef>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

using Measure = Requirement::Measure;

// Takes `lead`, a number and `unit` off the end of the name, if they are there.
std::optional<double> TakeNumbered(std::string_view& name, std::string_view lead,
                                   std::string_view unit) {
  const size_t start = name.rfind(lead);
  if (start == std::string_view::npos) return std::nullopt;
  std::string_view digits = name.substr(start + lead.size());
  double number = 0;
  if (!absl::ConsumeSuffix(&digits, unit) || !absl::SimpleAtod(digits, &number))
    return std::nullopt;
  name = name.substr(0, start);
  return number;
}

absl::Status TakeMeasure(std::string_view& name, Requirement& requirement) {
  constexpr struct {
    std::string_view suffix;
    Measure measure;
    double parameter;
  } kNamed[] = {{".mean", Measure::kMean, 0},
                {".harmonic_mean", Measure::kHarmonicMean, 0},
                {".min", Measure::kPercentile, 0},
                {".median", Measure::kPercentile, 50},
                {".max", Measure::kPercentile, 100}};
  const auto take = [&](Measure measure, double parameter) {
    requirement.measure = measure;
    requirement.parameter = parameter;
    return absl::OkStatus();
  };
  for (const auto& [suffix, measure, parameter] : kNamed) {
    if (absl::ConsumeSuffix(&name, suffix)) return take(measure, parameter);
  }
  if (const std::optional<double> percent = TakeNumbered(name, ".p", "")) {
    return *percent >= 0 && *percent <= 100 ? take(Measure::kPercentile, *percent)
                                            : Invalid("a percentile must be from p0 to p100");
  }
  if (const std::optional<double> seconds = TakeNumbered(name, ".worst_", "s"))
    return *seconds > 0 ? take(Measure::kWorstWindow, *seconds)
                        : Invalid("a window must last above 0 s");
  return absl::OkStatus();
}

}  // namespace

bool Requirement::IsMetBy(double value) const {
  return (allows_equal && value == limit) || (is_lower_limit ? value > limit : value < limit);
}

absl::StatusOr<Requirement> ParseRequirement(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const auto malformed = [&] {
    // Unquoted, a shell takes the rest for a redirection.
    return Invalid("must be as 'vmaf.mean>=93', in quotes, not ", Quoted(text));
  };
  const size_t sign = text.find_last_of("<>");
  if (sign == std::string_view::npos) return malformed();
  Requirement requirement = {.text = std::string(text), .is_lower_limit = text[sign] == '>'};
  std::string_view number = text.substr(sign + 1);
  requirement.allows_equal = absl::ConsumePrefix(&number, "=");
  if (!absl::SimpleAtod(number, &requirement.limit) || !std::isfinite(requirement.limit))
    return malformed();
  std::string_view name = absl::StripAsciiWhitespace(text.substr(0, sign));
  requirement.is_of_drop = absl::ConsumeSuffix(&name, ".drop");
  VMAFD_RETURN_IF_ERROR(TakeMeasure(name, requirement));
  if (name.empty()) return malformed();
  requirement.name = name;
  return requirement;
}

absl::StatusOr<Requirement> ParseTarget(std::string_view text) {
  if (double limit = 0; absl::SimpleAtod(text, &limit) && std::isfinite(limit))
    return Requirement{.text = std::string(text), .measure = Measure::kMean, .limit = limit};
  absl::StatusOr<Requirement> target = ParseRequirement(text);
  return target.ok() && target->is_of_drop ? Invalid("cannot be a drop") : target;
}

}  // namespace vmafd
