// Writes the files that report on finished jobs: each rendition's log, worst pictures and maps, and
// the tables, the JUnit file and the page of all rows.
//
//   KeepWhatReportsNeed(report, job.keep);
//   VMAFD_ASSIGN_OR_RETURN(const ReportFiles files, ReportFiles::Prepare(report, job));
//   VMAFD_ASSIGN_OR_RETURN(const JobResult result, RunJob(job));
//   VMAFD_RETURN_IF_ERROR(DeliverAll(files.DeliveriesOfRendition(result, 0, {report.logs[0]},
//   {})));
//
// The lines are written while the job runs, by a LineWriter.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/decide/curves.h"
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

struct RenditionFiles {
  // Empty for none.
  std::string log;
  // What its pictures are called after, from 1. It is 0 for the only rendition.
  size_t number = 0;
};

class ReportFiles {
 public:
  // Finds out before the job whether every file could be written, and that none would replace
  // another, or a file that the job reads, or one of `also_read`. Makes the folders for the
  // pictures. `options` must outlive the result.
  static absl::StatusOr<ReportFiles> Prepare(const ReportOptions& options, const JobOptions& job,
                                             std::span<const std::string> also_read = {});
  // The same for one more file that is to be written.
  absl::Status Claim(const std::string& path);

  // These refer to this object and to their arguments.
  std::vector<Delivery> DeliveriesOfRendition(const JobResult& result, int rendition,
                                              const RenditionFiles& own,
                                              const OutputOptions& output) const;
  std::vector<Delivery> DeliveriesOfRows(std::span<const Row> rows, const Curves& curves,
                                         const Strictness& strictness,
                                         const OutputOptions& output) const;
  // A part of those. It never goes beside the old file, since it says itself what has failed.
  std::vector<Delivery> DeliveryOfJunit(std::span<const Row> rows, const Strictness& strictness,
                                        OutputOptions output) const;

 private:
  explicit ReportFiles(const ReportOptions& options) : options_(options) {}

  void NoteFilesRead(const JobOptions& job, std::span<const std::string> also_read);
  absl::Status CheckUnused(const std::string& path) const;
  absl::Status WriteLogFile(const JobResult& result, int rendition, const std::string& path,
                            const OutputOptions& output) const;
  absl::Status WritePng(const std::string& path, const std::string& png,
                        const OutputOptions& output) const;
  absl::Status WriteMaps(const RenditionResult& result, size_t number,
                         const OutputOptions& output) const;
  absl::Status WritePictures(const JobResult& result, int rendition, size_t number,
                             const OutputOptions& output) const;

  const ReportOptions& options_;
  // What each file is to the job, in words.
  std::map<FileIdentity, std::string> uses_;
};

}  // namespace vmafd
