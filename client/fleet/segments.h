// Divides a clip into segments, which run as sessions of their own, and puts their scores back in
// order.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "base/frame_ledger.h"
#include "client/remote_options.h"
#include "engine/scores/results.h"

namespace vmafd {

// How one stream uses its daemons and its buffer.
struct SegmentPlan {
  // How many segments run at a time.
  int workers;
  // The frames of a segment.
  int64_t length;
  // The frames that the buffer holds.
  int window;
};

// Runs as many segments at a time as the daemons and the buffer allow. A live stream gets one,
// and so does one with maps.
SegmentPlan PlanSegments(const Request& request, const Acceptance& acceptance,
                         const RemoteOptions& options, int daemons);

// The segments of one stream that have started and whose scores have not all been taken.
//
// Frames count from the first that the stream sends, as in the ledger. Only FrameScores::frame is
// an index in the clip. Not thread-safe. The constructor's arguments must outlive the object.
class Segments {
 public:
  struct Segment {
    // One more than the segment's last frame.
    int64_t end;
    // For each rendition, the next frame whose scores are expected.
    std::vector<int64_t> awaited;
    // Scores that have arrived, and have not been taken.
    std::vector<FrameScores> scores;
    // The next frame that the segment's session will read from the buffer, if there is a session.
    int64_t next_read = FrameLedger::kUnknown;
    // Set by the segment's worker once it no longer refers to the segment.
    bool done = false;
  };

  Segments(const Request& request, const Acceptance& acceptance, int64_t length,
           const FrameLedger& ledger);

  // Whether the first frame of the next segment is in the buffer.
  bool can_start_next() const { return next_begin_ < std::min(end_, ledger_.complete()); }
  // Whether there will be no further segment.
  bool all_started() const { return next_begin_ >= std::min(end_, ledger_.needed(0)); }
  bool all_taken() const { return all_started() && open_.empty(); }
  // The reference stays valid until the caller sets `done`.
  Segment& StartNext();

  // Stores scores from the segment's session. Repeated scores, and those of frames that were sent
  // only as context, are dropped.
  void Add(Segment& segment, const FrameScores& scores) const;
  // The first frame that lacks scores, or the segment's end.
  int64_t FirstMissing(const Segment& segment) const;

  // Removes and returns the scores that are next in the clip's order.
  std::vector<FrameScores> TakeScores();
  // No session, now or later, reads a frame below this.
  int64_t FirstNeeded() const;

 private:
  int64_t NextWithScores(int rendition, int64_t frame) const;

  const Request& request_;
  const Acceptance& acceptance_;
  const int64_t length_;
  const FrameLedger& ledger_;
  // The frames that are to be reported, and are in no segment yet.
  int64_t next_begin_;
  const int64_t end_;
  std::deque<Segment> open_;
};

}  // namespace vmafd
