#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/scores/results.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

// What a session has yet to tell its client, in the order that the wire promises: the acceptance,
// scores and credit, and the summary. Not thread-safe.
class Outbox {
 public:
  // `shared_region` is 0 if there is none.
  void AddAcceptance(const Acceptance& acceptance, int64_t shared_region);
  void AddProgress(std::span<const FrameScores> scores, int64_t window_end);
  // A picture's note alone waits for the next message.
  void AddDecoding(DecodingProgress progress);
  void AddSummary(const Summary& summary) { summary_ = summary; }

  // Moves the next message into `response`. Returns false if there is none.
  bool TakeNext(v1::ScoreStreamResponse& response);
  // Whether so much waits that the client should get to send, and have decoded, no more frames.
  bool full() const;

  int64_t window_end() const { return window_end_; }
  int64_t frames_scored() const { return window_end_ - window_; }
  // For each rendition, the clip's index of its last frame with scores, or -1.
  const std::vector<int64_t>& last_scored() const { return last_scored_; }

 private:
  bool MoveDecoding(v1::Progress& progress);
  void MovePieceOfMap(v1::Progress& progress);

  std::optional<v1::Acceptance> acceptance_;
  std::vector<RenditionTerms> terms_;
  std::deque<FrameScores> scores_;
  size_t score_bytes_ = 0;
  // Of the first map of the first scores.
  size_t pixels_sent_ = 0;
  // For each input that has news.
  std::map<int, DecodingProgress> decoding_;
  int picture_count_ = 0;
  bool decoding_is_due_ = false;
  std::optional<Summary> summary_;
  int window_ = 0;
  int64_t window_end_ = 0;
  int64_t told_window_end_ = 0;
  std::vector<int64_t> last_scored_;
};

}  // namespace vmafd
