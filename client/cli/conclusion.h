// What a job and a batch do alike once they have scores: rows, reports, messages and the verdict.
#pragma once

#include <cstddef>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/command_line.h"
#include "client/decide/row.h"
#include "client/report/report_files.h"

namespace vmafd {

// How a command has ended. The first of these that is set decides the exit status.
struct Outcome {
  bool is_usage_error = false;
  absl::Status status;
  bool has_missed_a_requirement = false;
  // Only those count that --strict names.
  bool has_warnings = false;
};

// Fails if a requirement or the target names a score that no rendition has.
absl::Status CheckDemands(const Demands& demands, const Acceptance& acceptance);

// One of `row_count` rows, with all that the command's reports need of it.
Row MakeRow(const CommandLine& command, const Labels& labels, const JobResult& result,
            int rendition, const Baseline& baseline, size_t row_count, const std::stop_token& stop);

// How to write the files of a result. Of one that a failure has left, they go beside the old ones,
// so that no script takes them for the clip's.
OutputOptions OutputFor(const CommandLine& command, bool has_failed_midway,
                        const std::stop_token& stop);

// For a run that has failed as a whole. It writes only the JUnit file, so that a CI system finds
// neither an earlier run's verdicts nor none.
void ReportFailure(const CommandLine& command, const ReportFiles& files, std::span<const Row> rows,
                   const std::stop_token& stop);

// Prints the scores, and writes the reports on all rows beside the further deliveries. The
// outcome's status is that of the writing.
Outcome Conclude(const CommandLine& command, const ReportFiles& files, std::span<const Row> rows,
                 std::vector<Delivery> further, const OutputOptions& output);

}  // namespace vmafd
