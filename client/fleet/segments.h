// The parts of a clip that run as sessions of their own, and the way of their scores back into
// order.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "base/frame_ledger.h"
#include "client/remote_options.h"
#include "engine/scores/results.h"

namespace vmafd {

// How a stream uses its daemons and its buffer.
struct Cutting {
  // Segments at a time, and the frames of each.
  int lanes;
  int64_t length;
  // The slots of the buffer.
  int window;
};

Cutting PlanCutting(const Request& request, const Acceptance& acceptance,
                    const RemoteOptions& options, int daemons);

// Frames count from the first that the stream sends, as in the ledger, but for those in scores.
// Not thread-safe. All that it is given outlives it.
class Segments {
 public:
  struct Segment {
    int64_t end;
    // For each rendition, the next frame that has scores and has not brought them.
    std::vector<int64_t> awaited;
    std::vector<FrameScores> scores;
    // The next frame that its session will read from the buffer, if it has a session.
    int64_t reading = FrameLedger::kUnknown;
    // Nothing refers to it any more.
    bool done = false;
  };

  Segments(const Request& request, const Acceptance& acceptance, int64_t length,
           const FrameLedger& ledger);

  // Whether the next segment's first frame has come, and whether it never will.
  bool can_cut() const { return cut_ < std::min(end_, ledger_.complete()); }
  bool all_cut() const { return cut_ >= std::min(end_, ledger_.needed(0)); }
  bool all_taken() const { return all_cut() && open_.empty(); }
  // It stays in place until it is done.
  Segment& Cut();

  // Drops what the segment has had already, or what is not its own.
  void Add(Segment& segment, const FrameScores& scores) const;
  // The first frame that lacks scores, or the segment's end.
  int64_t FirstMissing(const Segment& segment) const;

  // The scores that follow those taken before.
  std::vector<FrameScores> Take();
  // No session, now or later, reads a frame below this.
  int64_t FirstNeeded() const;

 private:
  int64_t NextWithScores(int rendition, int64_t frame) const;

  const Request& request_;
  const Acceptance& acceptance_;
  const int64_t length_;
  const FrameLedger& ledger_;
  // What is to be reported and is in no segment yet.
  int64_t cut_;
  const int64_t end_;
  std::deque<Segment> open_;
};

}  // namespace vmafd
