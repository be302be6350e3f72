#include "server/intake.h"

#include "base/status.h"

namespace vmafd {

Intake::Intake(std::unique_ptr<Session> session, const Request& request, bool shared_memory,
               OnReceived on_received)
    : session_(std::move(session)),
      assembler_(*session_, request),
      shared_memory_(shared_memory),
      on_received_(std::move(on_received)),
      inputs_left_(1 + request.renditions.size()) {}

absl::StatusOr<bool> Intake::Apply(const v1::ScoreStreamRequest& request) {
  switch (request.kind_case()) {
    case v1::ScoreStreamRequest::kChunk: {
      const v1::Chunk& chunk = request.chunk();
      absl::StatusOr<bool> placed =
          assembler_.Add(chunk.input(), chunk.frame(), chunk.offset_bytes(), chunk.data());
      if (placed.value_or(false)) on_received_(chunk.data().size(), false);
      return placed;
    }
    case v1::ScoreStreamRequest::kSlotsFilled:
      // The slots of any other ring may hold what an earlier session left.
      if (!shared_memory_) return Invalid("slots_filled needs a session in shared memory");
      for (const v1::SlotsFilled::Slot& slot : request.slots_filled().slots()) {
        VMAFD_RETURN_IF_ERROR(session_->Commit(slot.input(), slot.frame()));
        on_received_(session_->acceptance().inputs[slot.input()].frame_bytes, true);
      }
      return true;
    case v1::ScoreStreamRequest::kEnd:
      for (const v1::End::Input& input : request.end().inputs()) {
        if (inputs_left_ == 1 && &input != &*request.end().inputs().rbegin()) {
          return Invalid("the end lists more inputs than are left to end");
        }
        VMAFD_RETURN_IF_ERROR(assembler_.End(input.input(), input.frame_count()));
        --inputs_left_;
      }
      return true;
    case v1::ScoreStreamRequest::kOpening:
      return Invalid("a stream takes only one opening");
    case v1::ScoreStreamRequest::KIND_NOT_SET:
      break;
  }
  return Invalid("a message holds nothing that this daemon knows");
}

}  // namespace vmafd
