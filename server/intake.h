// What a client's messages, after its opening, do to its session.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "engine/decode/packet_inputs.h"
#include "engine/engine.h"
#include "server/chunk_assembler.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// One thread at a time may call Apply and finished. The session and the packets are thread-safe.
class Intake {
 public:
  enum class Way : uint8_t { kChunks, kSharedMemory, kPackets };
  using OnReceived = std::function<void(size_t bytes, Way way)>;

  Intake(std::unique_ptr<Session> session, const Request& request, bool shared_memory,
         OnReceived on_received, PacketInputs packets = {});

  Session& session() const { return *session_; }
  const PacketInputs& packets() const { return packets_; }
  // Whether every input has ended.
  bool finished() const { return inputs_left_ == 0; }
  // Returns false, having done nothing, for a chunk that must wait for its slot.
  absl::StatusOr<bool> Apply(const v1::ScoreStreamRequest& request);

 private:
  absl::Status CheckTakesFrames(int input) const;
  absl::Status AddPacketChunk(const v1::PacketChunk& chunk);
  absl::Status End(const v1::End::Input& input);

  const std::unique_ptr<Session> session_;
  ChunkAssembler assembler_;
  const PacketInputs packets_;
  // For each input with an unfinished packet, its bytes so far.
  std::map<int, std::string> partial_packets_;
  const bool shared_memory_;
  const OnReceived on_received_;
  size_t inputs_left_;
};

}  // namespace vmafd
