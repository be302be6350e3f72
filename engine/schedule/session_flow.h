// Where each of a session's frames is, from its arrival to its score.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/status/status.h"
#include "base/frame_ledger.h"
#include "engine/schedule/batch_policy.h"
#include "engine/schedule/clock.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// Frames pass these points in order:
//
//   complete (every input has it) -> submitted -> finished on the device -> scored
//
// Batches may finish in any order, but are scored in order. A scored frame's slot is free for the
// frame a window later. Not thread-safe.
class SessionFlow {
 public:
  struct SubmittedBatch {
    // Those that have yet to be scored.
    FrameSpan frames;
    // Bit r is set if rendition r has these frames.
    uint32_t renditions;
    TimePoint submitted_at;
    BatchPolicy::Charge charge;
    bool finished = false;
  };

  SessionFlow(int inputs, int window);

  const FrameLedger& ledger() const { return ledger_; }
  // As in FrameLedger.
  absl::Status Commit(int input, int64_t frame, TimePoint now);
  absl::Status End(int input, int64_t frame_count, TimePoint now);

  // Complete and not yet submitted.
  int ready_frames() const { return static_cast<int>(ledger_.complete() - submitted_); }
  // Makes a batch of the ready frames, of which there must be one. A frame never waits for others
  // to join it. The result stays in place until its last frame has been scored.
  SubmittedBatch& Submit(int most_frames, TimePoint now);

  // The batch whose frames can be scored now, or null.
  const SubmittedBatch* NextToScore() const;
  // Notes that the first `count` frames of that batch have been scored.
  void Scored(int count);
  // Bit r is set if rendition r has no frame at or after `frame`.
  uint32_t RenditionsEndedBy(int64_t frame) const;
  // Of a frame between its completion and its score. Only a frame's own completion writes that, so
  // another thread may read it meanwhile.
  TimePoint complete_at(int64_t frame) const { return complete_at_[frame % complete_at_.size()]; }

  // Whether every input has ended, and every frame has been scored.
  bool all_scored() const { return ledger_.all_ended() && ledger_.retired() == ledger_.needed(0); }

 private:
  void NoteComplete(int64_t before, TimePoint now);

  const int inputs_;
  FrameLedger ledger_;
  // For each slot of the window.
  std::vector<TimePoint> complete_at_;
  int64_t submitted_ = 0;
  std::deque<SubmittedBatch> batches_;
};

}  // namespace vmafd
