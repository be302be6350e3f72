#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "engine/engine.h"

namespace vmafd {

struct DaemonOptions {
  // HOST:PORT. Port 0 takes a free one. Metrics are off if theirs is empty.
  std::string listen;
  std::string metrics_listen;
  // A path, or "@" and an abstract name. Empty for a random abstract name.
  std::string shared_memory_socket;
  // 0 turns shared memory off.
  size_t shared_memory_bytes = 0;
  // How long sessions may go on once the daemon is told to stop.
  std::chrono::milliseconds drain_time{0};
  DeviceChoice device;
  EngineOptions engine;
  // Called from any thread. The daemon is of no more use then.
  std::function<void(const absl::Status&)> on_device_lost;
};

// Serves from its start until it is destroyed.
class Daemon {
 public:
  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const DaemonOptions& options);
  virtual ~Daemon() = default;
};

}  // namespace vmafd
