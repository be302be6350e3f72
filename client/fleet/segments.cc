#include "client/fleet/segments.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/limits.h"

namespace vmafd {
namespace {

constexpr int kMostWorkers = 16;
// Each segment costs an opening and a few frames of context. Longer ones only cost memory.
constexpr int64_t kShortestSegment = 16;
constexpr int64_t kLongestSegment = 256;
constexpr int64_t kMostSlots = 1 << 16;

}  // namespace

SegmentPlan PlanSegments(const Request& request, const Acceptance& acceptance,
                         const RemoteOptions& options, int daemons) {
  // With the context, two slots keep a session going.
  const int64_t context = acceptance.context_before + acceptance.context_after;
  const auto slots =
      static_cast<int64_t>(options.buffer_bytes / std::max<size_t>(acceptance.slot_bytes, 1));
  const int64_t room = std::clamp<int64_t>(slots - context, 2, kMostSlots);
  const int64_t most = std::min(daemons, kMostWorkers);
  const int64_t length = std::min(
      options.segment_frames.value_or(std::clamp(room / most, kShortestSegment, kLongestSegment)),
      kMaxFrameIndex);
  // Maps are too large to wait for those of an earlier segment.
  const bool has_maps = std::ranges::any_of(
      acceptance.renditions, [](const RenditionTerms& terms) { return !terms.maps.empty(); });
  const int64_t workers =
      request.live_frame_rate > 0 || has_maps || !request.reference_hashes.empty() || length <= 0
          ? 1
          : std::min(most, room / length);
  if (workers <= 1) {
    return {1, kMaxFrameIndex,
            static_cast<int>(context + std::min<int64_t>(room, acceptance.window + 2))};
  }
  return {static_cast<int>(workers), length, static_cast<int>(context + workers * length)};
}

Segments::Segments(const Request& request, const Acceptance& acceptance, int64_t length,
                   const FrameLedger& ledger)
    : request_(request),
      acceptance_(acceptance),
      length_(length),
      ledger_(ledger),
      next_begin_(std::max<int64_t>(request.report_begin - request.first_frame, 0)),
      end_(request.report_end.value_or(2 * kMaxFrameIndex) - request.first_frame) {}

Segments::Segment& Segments::StartNext() {
  Segment& segment = open_.emplace_back(std::min(next_begin_ + length_, end_));
  for (int r = 0; r < std::ssize(request_.renditions); ++r)
    segment.awaited.push_back(NextWithScores(r, next_begin_));
  next_begin_ = segment.end;
  return segment;
}

void Segments::Add(Segment& segment, const FrameScores& scores) const {
  const int64_t frame = scores.frame - request_.first_frame;
  int64_t& awaited = segment.awaited[scores.rendition];
  if (frame != awaited || frame >= std::min(segment.end, ledger_.needed(scores.rendition + 1)))
    return;
  awaited = NextWithScores(scores.rendition, frame + 1);
  segment.scores.push_back(scores);
}

int64_t Segments::FirstMissing(const Segment& segment) const {
  int64_t first = segment.end;
  for (int r = 0; r < std::ssize(segment.awaited); ++r) {
    if (segment.awaited[r] < ledger_.needed(r + 1)) first = std::min(first, segment.awaited[r]);
  }
  return first;
}

std::vector<FrameScores> Segments::TakeScores() {
  std::vector<FrameScores> scores;
  for (; !open_.empty(); open_.pop_front()) {
    std::ranges::move(std::exchange(open_.front().scores, {}), std::back_inserter(scores));
    if (!open_.front().done) break;
  }
  return scores;
}

int64_t Segments::FirstNeeded() const {
  if (open_.empty())
    return all_started() ? FrameLedger::kUnknown : next_begin_ - acceptance_.context_before;
  return std::min(open_.front().next_read,
                  FirstMissing(open_.front()) - acceptance_.context_before);
}

// A frame that subsampling skips still brings its terms of the aggregates, if there are any.
int64_t Segments::NextWithScores(int rendition, int64_t frame) const {
  const int64_t step =
      acceptance_.renditions[rendition].aggregates.empty() ? request_.subsample : 1;
  return (request_.first_frame + frame + step - 1) / step * step - request_.first_frame;
}

}  // namespace vmafd
