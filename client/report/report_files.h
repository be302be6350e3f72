// Writes the files that report on a finished job: its logs, its page and its worst pictures.
//
//   KeepWhatReportsNeed(report, job.keep);
//   VMAFD_RETURN_IF_ERROR(PrepareReportFiles(report, job.inputs));
//   VMAFD_ASSIGN_OR_RETURN(const JobResult result, RunJob(job));
//   VMAFD_RETURN_IF_ERROR(WriteReportFiles(result, report));
//
// The lines are written while the job runs, by a LineWriter.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "client/job/options.h"
#include "client/job/result.h"
#include "client/report/options.h"

namespace vmafd {

// Finds out before the job whether every file could be written, and that none would replace an
// input. Makes the folder for the pictures.
absl::Status PrepareReportFiles(const ReportOptions& options, std::span<const InputOptions> inputs);

// Writes every file that it can, and returns the first failure.
absl::Status WriteReportFiles(const JobResult& result, const ReportOptions& options);

}  // namespace vmafd
