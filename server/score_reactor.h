#pragma once

#include "engine/engine.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/calls.h"
#include "server/metrics.h"
#include "server/region_lender.h"
#include "server/task_pool.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// What every stream uses. All of it outlives the gRPC server.
struct StreamServices {
  Engine& engine;
  Metrics& metrics;
  Calls& calls;
  // Null if shared memory is off.
  RegionLender* lender;
  // Opening a session may read files, grow the pools and time frames.
  TaskPool& slow_tasks;
  // Chunks that had to wait for their slot, and releases.
  TaskPool& quick_tasks;
};

// Serves one ScoreStream call, or refuses it with `verdict`. The reactor deletes itself.
grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, grpc::CallbackServerContext& context,
    const absl::Status& verdict);

}  // namespace vmafd
