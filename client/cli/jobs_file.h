// The encodes of a batch: from the file of --jobs, or from the command line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command_line.h"
#include "client/decide/row.h"
#include "client/job/options.h"

namespace vmafd {

struct Encode {
  InputPair pair;
  Labels labels;
  // The path of its own log, or empty.
  std::string log;
  // Tells it from the batch's others, and from itself with other options.
  std::string identity;
  // Why it cannot be scored, if that is known already.
  absl::Status status;
};

// `text` is the file's. A column has the name of a flag that describes a -d, or that name after
// "reference_". Paths are relative to `folder`. A bad row becomes an encode with a status, and only
// a file without the needed columns, or without rows, fails. Unknown columns' names go to
// `unknown`.
absl::StatusOr<std::vector<Encode>> ParseJobs(std::string_view text, const std::string& folder,
                                              const CommandLine& command,
                                              std::vector<std::string>& unknown);

}  // namespace vmafd
