#include "kernels/common/options.h"

#include <algorithm>
#include <cmath>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

absl::StatusOr<double> Parse(const OptionSpec& spec, std::string_view text) {
  if (spec.type == OptionSpec::kBool) {
    if (text == "true" || text == "false") return text == "true" ? 1 : 0;
    return Invalid("option ", spec.name, " must be true or false, not ", Quoted(text));
  }
  if (spec.type == OptionSpec::kChoice) {
    const auto choice = std::ranges::find(spec.choices, text);
    if (choice != spec.choices.end()) return choice - spec.choices.begin();
    return Invalid("option ", spec.name, " must be one of ", absl::StrJoin(spec.choices, ", "),
                   "; not ", Quoted(text));
  }
  float single = 0;
  double value = 0;
  if (absl::SimpleAtof(text, &single) && std::isfinite(single) &&
      absl::SimpleAtod(absl::StrFormat("%g", single), &value)) {
    if (spec.type == OptionSpec::kInt) value = std::trunc(value);
    if (value >= spec.min && value <= spec.max) return value + 0.0;  // No negative zero.
  }
  return Invalid("option ", spec.name, " must be a number from ", spec.min, " to ", spec.max,
                 ", not ", Quoted(text));
}

}  // namespace

Options::Options(std::span<const OptionSpec> specs) : specs_(specs) {
  for (const OptionSpec& spec : specs) values_.push_back(spec.default_value);
}

size_t Options::IndexOf(std::string_view name) const {
  return std::ranges::find(specs_, name, &OptionSpec::name) - specs_.begin();
}

bool Options::Has(std::string_view name) const { return IndexOf(name) < specs_.size(); }

absl::Status Options::Set(std::string_view name, std::string_view text) {
  if (!Has(name)) {
    return Invalid("unknown option ", Quoted(name), "; the options are: ",
                   absl::StrJoin(specs_, ", ", [](std::string* out, const OptionSpec& spec) {
                     out->append(spec.name);
                   }));
  }
  const size_t index = IndexOf(name);
  VMAFD_ASSIGN_OR_RETURN(values_[index], Parse(specs_[index], text));
  return absl::OkStatus();
}

double Options::Real(std::string_view name) const {
  CHECK(Has(name)) << name;
  return values_[IndexOf(name)];
}

std::string Options::Suffix() const {
  std::string suffix;
  for (size_t i = 0; i < specs_.size(); ++i) {
    const OptionSpec& spec = specs_[i];
    if (spec.suffix == nullptr || values_[i] == spec.default_value) continue;
    absl::StrAppend(&suffix, "_", spec.suffix);
    if (spec.type == OptionSpec::kChoice) {
      absl::StrAppend(&suffix, "_", spec.choices[static_cast<size_t>(values_[i])]);
    } else if (spec.type != OptionSpec::kBool) {
      absl::StrAppendFormat(&suffix, "_%g", values_[i]);
    }
  }
  return suffix;
}

}  // namespace vmafd
