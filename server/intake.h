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
  using OnAlignment = std::function<absl::Status(const AlignmentNews&)>;

  Intake(std::unique_ptr<Session> session, const Request& request, bool shared_memory,
         OnReceived on_received, PacketInputs packets = {});

  // These two come before the first request, if at all. The first is for a kept reference.
  void DropReference() {
    drops_reference_ = true;
    --inputs_left_;
  }
  void set_on_alignment(OnAlignment on_alignment) { on_alignment_ = std::move(on_alignment); }

  Session& session() const { return *session_; }
  const PacketInputs& packets() const { return packets_; }
  // Whether every input has ended.
  bool finished() const { return inputs_left_ == 0; }
  // Returns false, having done nothing, for a chunk that must wait for its slot.
  absl::StatusOr<bool> Apply(const v1::ScoreStreamRequest& request);

 private:
  bool Drops(int input) const { return input == 0 && drops_reference_; }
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
  bool drops_reference_ = false;
  OnAlignment on_alignment_;
};

}  // namespace vmafd
