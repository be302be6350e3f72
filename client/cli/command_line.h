// vmafc's flags, which include libvmaf's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/input/input.h"
#include "client/cli/output/log_writer.h"
#include "client/remote_options.h"
#include "engine/scores/request.h"

namespace vmafd {

// Of the clip that is scored, whose first frame is 0.
struct FrameRange {
  int64_t begin = 0;
  // After the last. Nothing for the end of the clip.
  std::optional<int64_t> end;
};

// What to tell beside the logs.
struct Reporting {
  bool prints_statistics = false;
  std::vector<double> percentiles = {1, 5};
  std::vector<FrameRange> ranges;
  int worst = 0;
  // The column that ranks frames. Empty for the first model's, or else the first.
  std::string worst_by;
  // Paths. Each may be empty.
  std::string worst_folder;
  std::string html;
  std::string lines;
  // The lines have pooled values after every so many frames. 0 for never.
  int window = 0;
};

struct CommandLine {
  enum Action : uint8_t { kScore, kHelp, kVersion };

  // The logs, the page and the lines.
  std::vector<std::string> OutputFiles() const;

  Action action = kScore;
  // The reference, then each distorted input.
  std::vector<InputArgument> inputs;
  // None, or one for each distorted input.
  std::vector<std::string> outputs;
  // Without the formats, and without the text of models given by path.
  Request request;
  // For each model, its file, or nothing.
  std::vector<std::string> model_paths;
  LogStyle log;
  // 0 for all.
  int64_t frame_count = 0;
  std::optional<FrameRange> range;
  // Leading frames of the reference, and of each distorted input.
  int64_t reference_skip = 0;
  int64_t distorted_skip = 0;
  // How far to search for each distorted input's offset. 0 for not at all.
  int offset_reach = 0;
  bool pair_by_time = false;
  bool match_range = false;
  bool allow_network = false;
  bool strict = false;
  bool quiet = false;
  Reporting reporting;

  std::string server;
  RemoteOptions remote;
  std::optional<int> gpu;
  int threads = 0;
  std::string model_dir;
};

// `arguments` leaves out the program's name. An error names the flag. Not thread-safe.
absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments);

std::string HelpText();

}  // namespace vmafd
