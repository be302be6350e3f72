// Scoring without a daemon, on the same engine.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace vmafd {

class Engine;

struct InProcessOptions {
  // kCuda without a usable GPU is an error, and kAuto then takes the CPU.
  Backend backend = Backend::kAuto;
  std::optional<int> gpu;
  // Threads of the CPU back end, or 0 for one on each core.
  int threads = 0;
  // Searched before the usual folders.
  std::string model_dir;
  // Hears why the CPU was taken, and of memory that could not be pinned. May be null.
  std::function<void(std::string_view)> on_notice;
};

absl::StatusOr<std::unique_ptr<Client>> OpenInProcess(const InProcessOptions& options);

// Scores on an engine of the caller's, which outlives the client.
std::unique_ptr<Client> UseEngine(Engine& engine);

}  // namespace vmafd
