// Writes the files that report on a finished job: its logs, its page and its worst pictures.
//
//   KeepWhatReportsNeed(report, job.keep);
//   VMAFD_ASSIGN_OR_RETURN(const ReportFiles files, ReportFiles::Prepare(report, job));
//   VMAFD_ASSIGN_OR_RETURN(const JobResult result, RunJob(job));
//   VMAFD_RETURN_IF_ERROR(DeliverAll(files.Deliveries(result, {})));
//
// The lines are written while the job runs, by a LineWriter.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/job/result.h"
#include "client/report/options.h"
#include "client/report/output_file.h"

namespace vmafd {

// The writing of one output.
struct Delivery {
  std::string path;
  std::function<absl::Status()> write;
};

// Runs them side by side, so that a reader who stalls holds up no other output. Those that go to
// one stream run in their order. Returns all failures in one.
absl::Status DeliverAll(const std::vector<Delivery>& deliveries);

class ReportFiles {
 public:
  // Finds out before the job whether every file could be written, and that none would replace
  // another, or a file that the job reads. Makes the folder for the pictures. `options` must
  // outlive the result.
  static absl::StatusOr<ReportFiles> Prepare(const ReportOptions& options, const JobOptions& job);

  // They refer to this object and to the result.
  std::vector<Delivery> Deliveries(const JobResult& result, const OutputOptions& output) const;

 private:
  explicit ReportFiles(const ReportOptions& options) : options_(options) {}

  void NoteFilesRead(const JobOptions& job);
  absl::Status CheckUnused(const std::string& path) const;
  absl::Status WriteLogFile(const JobResult& result, int rendition,
                            const OutputOptions& output) const;
  absl::Status WritePictures(const JobResult& result, int rendition,
                             const OutputOptions& output) const;

  const ReportOptions& options_;
  // What each file is to the job, in words.
  std::map<FileIdentity, std::string> uses_;
};

}  // namespace vmafd
