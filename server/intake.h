// What a client's messages, after its opening, do to its session.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "server/chunk_assembler.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// One thread at a time may call Apply and finished. The session is thread-safe.
class Intake {
 public:
  using OnReceived = std::function<void(size_t bytes, bool shared_memory)>;

  Intake(std::unique_ptr<Session> session, const Request& request, bool shared_memory,
         OnReceived on_received);

  Session& session() const { return *session_; }
  // Whether every input has ended.
  bool finished() const { return inputs_left_ == 0; }
  // Returns false, having done nothing, for a chunk that must wait for its slot.
  absl::StatusOr<bool> Apply(const v1::ScoreStreamRequest& request);

 private:
  const std::unique_ptr<Session> session_;
  ChunkAssembler assembler_;
  const bool shared_memory_;
  const OnReceived on_received_;
  size_t inputs_left_;
};

}  // namespace vmafd
