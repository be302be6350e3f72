#include "server/outbox.h"

#include <utility>

#include "proto/convert.h"

namespace vmafd {
namespace {

// Bounds both a message of scores and, roughly, those that wait to be written.
constexpr size_t kScoreBytesLimit = 1 << 20;

size_t RoughBytes(const FrameScores& scores) {
  return 32 + 10 * (scores.values.size() + scores.terms.size());
}

}  // namespace

void Outbox::AddAcceptance(const Acceptance& acceptance, int64_t shared_region) {
  acceptance_ = ToProto(acceptance);
  acceptance_->set_shared_region(shared_region);
  window_end_ = told_window_end_ = window_ = acceptance.window;
  last_scored_.assign(acceptance.renditions.size(), -1);
}

void Outbox::AddProgress(std::span<const FrameScores> scores, int64_t window_end) {
  for (const FrameScores& frame : scores) {
    score_bytes_ += RoughBytes(scores_.emplace_back(frame));
    last_scored_[frame.rendition] = frame.frame;
  }
  window_end_ = window_end;
}

bool Outbox::full() const { return score_bytes_ >= kScoreBytesLimit; }

bool Outbox::TakeNext(v1::ScoreStreamResponse& response) {
  if (acceptance_) {
    *response.mutable_acceptance() = *std::exchange(acceptance_, std::nullopt);
  } else if (!scores_.empty() || window_end_ > told_window_end_) {
    v1::Progress& progress = *response.mutable_progress();
    progress.Clear();
    progress.set_window_end(told_window_end_ = window_end_);
    for (size_t bytes = 0; !scores_.empty() && bytes < kScoreBytesLimit; scores_.pop_front()) {
      *progress.add_scores() = ToProto(scores_.front());
      bytes += RoughBytes(scores_.front());
      score_bytes_ -= RoughBytes(scores_.front());
    }
  } else if (summary_) {
    *response.mutable_summary() = ToProto(*std::exchange(summary_, std::nullopt));
  } else {
    return false;
  }
  return true;
}

}  // namespace vmafd
