#pragma once

#include <future>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "engine/decode/decoders.h"
#include "engine/engine.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/calls.h"
#include "server/metrics.h"
#include "server/named_streams.h"
#include "server/principal_usage.h"
#include "server/region_lender.h"
#include "server/task_pool.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// What every stream uses. All of it outlives the gRPC server.
struct StreamServices {
  Engine& engine;
  Metrics& metrics;
  NamedStreams& named_streams;
  PrincipalUsage& usage;
  Calls& calls;
  // Null if shared memory is off.
  RegionLender* lender;
  // Opening a session may read files, grow the pools and time frames, and closing one may call the
  // driver. Every call can have a thread here, so that none waits for another's task.
  TaskPool& slow_tasks;
  // Chunks that had to wait for their slot.
  TaskPool& quick_tasks;
  // Ready soon after the start. Null if packets are off.
  const std::shared_future<std::unique_ptr<Decoders>>& decoders;
};

// Serves one ScoreStream call, or refuses it if it has no principal. The reactor deletes itself.
grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, grpc::CallbackServerContext& context,
    const absl::StatusOr<Principal>& principal);

}  // namespace vmafd
