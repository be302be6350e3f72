// Parses vmafc's flags, which include libvmaf's, into the options of a job and of its reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/decide/row.h"
#include "client/job/options.h"
#include "client/report/options.h"

namespace vmafd {

struct CommandLine {
  enum Action : uint8_t { kScore, kProbe, kListSessions, kCancelSession, kHelp, kVersion };

  bool prints_a_table() const;
  // Whether it makes a table or a choice, for which each encode needs its bitrate and its own bits.
  bool compares_encodes() const {
    return prints_a_table() || !report.tables.empty() || demands.target;
  }

  bool manages_sessions() const { return action == kListSessions || action == kCancelSession; }

  // Most other fields have a meaning only for kScore and kProbe.
  Action action = kScore;
  // The one to cancel.
  std::string session_id;
  // These have been through CompleteOptions(). With a file of jobs, the only input, if there is
  // one, is the reference of the rows that name none.
  JobOptions job;
  // For each distorted input.
  std::vector<Labels> labels;
  std::string jobs_file;
  // What -w, -h, -p and -b say, which holds for that file's inputs too.
  std::optional<Format> raw;
  // See Batch::Run().
  int side_by_side = 0;
  // The flags that could change a result, with their values, as one text.
  std::string flags_that_count;
  ReportOptions report;
  Demands demands;
  // Whether to leave out notes and progress, and with a log the scores too.
  bool quiet = false;
};

// `arguments` leaves out the program's name. An error names the flag. Not thread-safe.
absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments);

std::string HelpText();

}  // namespace vmafd
