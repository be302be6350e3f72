// What users give to a batch and a gate: lists of jobs, earlier logs, requirements, and progress
// files.

#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/io/csv.h"
#include "client/cli/jobs_file.h"
#include "client/decide/baseline.h"
#include "client/decide/progress_file.h"
#include "tests/fuzz/targets.h"

namespace vmafd::fuzz {

bool FuzzDecisions(std::string_view input) {
  // Any text survives as a cell, but for an apostrophe that guards a formula already.
  if (!absl::StrContains(input, '\0') && !input.starts_with('\'')) {
    const absl::StatusOr<Csv> csv = ParseCsv(absl::StrCat("a,", CsvCell(input)));
    CHECK(csv.ok() && csv->records.size() == 1 && csv->records[0].cells.back() == input);
  }
  ParseProgress(absl::StrCat("vmafc progress 1\n", std::string(8, '\0'), input), "");

  const size_t first_line = input.find('\n');
  const absl::StatusOr<Requirement> requirement = ParseRequirement(input.substr(0, first_line));
  if (requirement.ok() && first_line != std::string_view::npos)
    return ParseBaseline(input.substr(first_line), {&*requirement, 1}).ok();

  std::vector<std::string> unknown;
  return ParseJobs(input, "folder", {}, unknown).ok();
}

}  // namespace vmafd::fuzz
