// vmafc's flags, which include libvmaf's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/log_writer.h"
#include "client/remote_options.h"
#include "engine/scores/request.h"

namespace vmafd {

struct InputArgument {
  std::string path;
  // What the flags say of it. A Y4M file needs nothing, and must agree with what it gets.
  std::optional<Format> raw;
};

struct CommandLine {
  enum Action : uint8_t { kScore, kHelp, kVersion };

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
  bool quiet = false;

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
