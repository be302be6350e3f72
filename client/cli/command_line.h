// Parses vmafc's flags, which include libvmaf's, into the options of a job and of its reports.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/report/options.h"

namespace vmafd {

struct CommandLine {
  enum Action : uint8_t { kScore, kProbe, kHelp, kVersion };

  // The other fields have a meaning only for kScore and kProbe.
  Action action = kScore;
  // These have been through CompleteOptions().
  JobOptions job;
  ReportOptions report;
  // Whether a warning makes the exit status a failure.
  bool strict = false;
  // Whether to leave out notes and progress, and with a log the scores too.
  bool quiet = false;
};

// `arguments` leaves out the program's name. An error names the flag. Not thread-safe.
absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments);

std::string HelpText();

}  // namespace vmafd
