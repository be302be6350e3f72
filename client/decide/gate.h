// Decides whether an encode meets its requirements, and says where in the clip it does not.
#pragma once

#include <cmath>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/decide/baseline.h"
#include "client/decide/requirement.h"
#include "client/job/result.h"

namespace vmafd {

struct Verdict {
  std::string requirement;
  bool is_met = false;
  double found = NAN;
  // What was needed, what was found and where, as a sentence.
  std::string text;
};

// Fails if a requirement names a score that these terms lack.
absl::Status CheckNames(std::span<const Requirement> requirements, const RenditionTerms& terms);

// The result has kept its frames. An incomplete one meets nothing.
Verdict Judge(const Requirement& requirement, const RenditionTerms& terms,
              const RenditionResult& result, const Baseline& baseline);

// Which warnings make a run fail. By default none does.
class Strictness {
 public:
  // Takes the value of --strict: nothing for all warnings, or codes with commas between. Codes that
  // start with "-" are let pass, and if there are no others, all the rest fail.
  absl::Status Add(std::string_view codes);

  bool is_on() const { return is_on_; }
  bool FailsOn(std::string_view code) const;

 private:
  bool is_on_ = false;
  bool names_all_ = false;
  std::set<std::string, std::less<>> failing_;
  std::set<std::string, std::less<>> passing_;
};

}  // namespace vmafd
