#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "server/access.h"
#include "server/calls.h"
#include "server/run.h"

namespace vmafd {

enum class PacketDecoding : uint8_t { kAuto, kSoftware, kOff };

struct DaemonOptions {
  // HOST:PORT. Port 0 takes a free one. The last two are off if they are empty.
  std::string listen;
  std::string health_listen;
  std::string metrics_listen;
  AccessOptions access;
  // A path, or "@" and an abstract name. Empty for a random abstract name.
  std::string shared_memory_socket;
  // 0 turns shared memory off.
  size_t shared_memory_bytes = 0;
  int max_connections = 0;
  int max_named_streams = 0;
  Timeouts timeouts;
  std::chrono::milliseconds keepalive_time{0};
  // How long a decoding worker may be silent.
  std::chrono::milliseconds worker_time{0};
  // How long sessions may go on once the daemon is told to stop.
  std::chrono::milliseconds drain_time{0};
  DeviceChoice device;
  PacketDecoding packets = PacketDecoding::kAuto;
  // It may be null.
  DeviceWrapper wrap_device;
  // A hang time of 0 stands for one that suits the device.
  EngineOptions engine;
  // Called from any thread. The daemon is of no more use then.
  std::function<void(const absl::Status&)> on_device_lost;
};

// Serves from its start until it is stopped, which comes before its destruction.
class Daemon {
 public:
  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const DaemonOptions& options);
  virtual ~Daemon() = default;

  // Takes no new session, and after `drain_time` fails those that are left.
  virtual void Stop(std::chrono::milliseconds drain_time) = 0;
};

}  // namespace vmafd
