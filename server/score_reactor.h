#pragma once

#include <string>

#include "engine/engine.h"
#include "grpcpp/support/server_callback.h"
#include "server/metrics.h"
#include "server/region_lender.h"
#include "server/task_pool.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// What every stream uses. All of it outlives the gRPC server.
struct StreamServices {
  Engine& engine;
  Metrics& metrics;
  // Null if shared memory is off.
  RegionLender* lender;
  // Opening and releasing a session may call the driver.
  TaskPool& slow_tasks;
  // Chunks that had to wait for their slot.
  TaskPool& copy_tasks;
};

// Serves one ScoreStream call. The reactor deletes itself.
grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, std::string peer);

}  // namespace vmafd
