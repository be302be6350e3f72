#include "engine/schedule/session_flow.h"

#include <algorithm>

#include "base/status.h"

namespace vmafd {

SessionFlow::SessionFlow(int inputs, int window)
    : inputs_(inputs), ledger_(inputs, window), complete_at_(window) {}

absl::Status SessionFlow::Commit(int input, int64_t frame, TimePoint now) {
  const int64_t before = ledger_.complete();
  VMAFD_RETURN_IF_ERROR(ledger_.Commit(input, frame));
  NoteComplete(before, now);
  return absl::OkStatus();
}

absl::Status SessionFlow::End(int input, int64_t frame_count, TimePoint now) {
  const int64_t before = ledger_.complete();
  VMAFD_RETURN_IF_ERROR(ledger_.End(input, frame_count));
  NoteComplete(before, now);
  return absl::OkStatus();
}

void SessionFlow::NoteComplete(int64_t before, TimePoint now) {
  for (int64_t frame = before; frame < ledger_.complete(); ++frame)
    complete_at_[frame % complete_at_.size()] = now;
}

SessionFlow::SubmittedBatch& SessionFlow::Submit(int most_frames, TimePoint now) {
  const int64_t window = std::ssize(complete_at_);
  // A batch's sums are read back in one copy, so its slots must be neighbours.
  const int64_t most =
      std::min<int64_t>({most_frames, ready_frames(), window - submitted_ % window});
  const uint32_t renditions = ledger_.renditions_at(submitted_);
  FrameSpan frames = {submitted_, 1};
  while (frames.count < most && ledger_.renditions_at(frames.end()) == renditions) ++frames.count;
  submitted_ = frames.end();
  return batches_.emplace_back(frames, renditions, now);
}

const SessionFlow::SubmittedBatch* SessionFlow::NextToScore() const {
  return !batches_.empty() && batches_.front().finished ? &batches_.front() : nullptr;
}

void SessionFlow::Scored(int count) {
  FrameSpan& frames = batches_.front().frames;
  frames = {frames.first + count, frames.count - count};
  ledger_.Retire(frames.first);
  if (frames.count == 0) batches_.pop_front();
}

uint32_t SessionFlow::RenditionsEndedBy(int64_t frame) const {
  uint32_t ended = 0;
  for (int input = 1; input < inputs_; ++input) {
    if (ledger_.needed(input) <= frame) ended |= 1u << (input - 1);
  }
  return ended;
}

}  // namespace vmafd
