#include "server/intake.h"

#include "base/status.h"

namespace vmafd {

Intake::Intake(std::unique_ptr<Session> session, const Request& request, bool shared_memory,
               OnReceived on_received, PacketInputs packets)
    : session_(std::move(session)),
      assembler_(*session_, request),
      packets_(std::move(packets)),
      shared_memory_(shared_memory),
      on_received_(std::move(on_received)),
      inputs_left_(1 + request.renditions.size()) {}

absl::StatusOr<bool> Intake::Apply(const v1::ScoreStreamRequest& request) {
  switch (request.kind_case()) {
    case v1::ScoreStreamRequest::kChunk: {
      const v1::Chunk& chunk = request.chunk();
      if (Drops(chunk.input())) {
        on_received_(chunk.data().size(), Way::kChunks);
        return true;
      }
      VMAFD_RETURN_IF_ERROR(CheckTakesFrames(chunk.input()));
      absl::StatusOr<bool> placed =
          assembler_.Add(chunk.input(), chunk.frame(), chunk.offset_bytes(), chunk.data());
      if (placed.value_or(false)) on_received_(chunk.data().size(), Way::kChunks);
      return placed;
    }
    case v1::ScoreStreamRequest::kSlotsFilled:
      // The slots of any other ring may hold what an earlier session left.
      if (!shared_memory_) return Invalid("slots_filled needs a session in shared memory");
      for (const v1::SlotsFilled::Slot& slot : request.slots_filled().slots()) {
        if (Drops(slot.input())) continue;
        VMAFD_RETURN_IF_ERROR(CheckTakesFrames(slot.input()));
        VMAFD_RETURN_IF_ERROR(session_->Commit(slot.input(), slot.frame()));
        on_received_(session_->acceptance().inputs[slot.input()].frame_bytes, Way::kSharedMemory);
      }
      return true;
    case v1::ScoreStreamRequest::kPacketChunk:
      VMAFD_RETURN_IF_ERROR(AddPacketChunk(request.packet_chunk()));
      return true;
    case v1::ScoreStreamRequest::kEnd:
      for (const v1::End::Input& input : request.end().inputs()) {
        if (Drops(input.input())) continue;
        if (inputs_left_ == 1 && &input != &*request.end().inputs().rbegin() && !drops_reference_)
          return Invalid("the end lists more inputs than are left to end");
        VMAFD_RETURN_IF_ERROR(End(input));
        --inputs_left_;
      }
      return true;
    case v1::ScoreStreamRequest::kAlignmentNews: {
      if (!on_alignment_) return Invalid("alignment_news needs a session that is monitored");
      const v1::AlignmentNews& news = request.alignment_news();
      VMAFD_RETURN_IF_ERROR(on_alignment_({news.rendition(), news.lost(), news.slipped()}));
      return true;
    }
    case v1::ScoreStreamRequest::kOpening:
      return Invalid("a stream takes only one opening");
    case v1::ScoreStreamRequest::KIND_NOT_SET:
      break;
  }
  return Invalid("a message holds nothing that this daemon knows");
}

absl::Status Intake::CheckTakesFrames(int input) const {
  return packets_.has(input) ? Invalid(InputName(input), " has a coding, and so takes only packets")
                             : absl::OkStatus();
}

absl::Status Intake::AddPacketChunk(const v1::PacketChunk& chunk) {
  VMAFD_RETURN_IF_ERROR(packets_.CheckCost(chunk.input(), 0));
  on_received_(chunk.data().size(), Way::kPackets);
  if (Drops(chunk.input())) return absl::OkStatus();
  std::string& data = partial_packets_[chunk.input()];
  VMAFD_RETURN_IF_ERROR(
      packets_.CheckCost(chunk.input(), std::ssize(data) + std::ssize(chunk.data())));
  data += chunk.data();
  if (chunk.more_follows()) return absl::OkStatus();
  Packet packet = {.data = std::move(data),
                   .key = chunk.key(),
                   .uses = chunk.has_use_count() ? chunk.use_count() : 1,
                   .configuration = chunk.configuration()};
  partial_packets_.erase(chunk.input());
  if (chunk.has_time()) packet.time = chunk.time();
  return packets_.Add(chunk.input(), std::move(packet));
}

absl::Status Intake::End(const v1::End::Input& input) {
  if (!packets_.has(input.input())) return assembler_.End(input.input(), input.frame_count());
  if (partial_packets_.contains(input.input()))
    return Invalid(InputName(input.input()), " is ended in the middle of a packet");
  return packets_.End(input.input());
}

}  // namespace vmafd
