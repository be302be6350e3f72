#include "server/outbox.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/convert.h"

namespace vmafd {
namespace {

// Bounds both a message of scores and, roughly, those that wait to be written.
constexpr size_t kScoreBytesLimit = 1 << 20;

// With their thumbnails, that many notes take about as much.
constexpr int kPicturesOfAMessage = 256;

size_t RoughBytes(const FrameScores& scores) {
  size_t bytes = 32 + 10 * (scores.values.size() + scores.terms.size() + scores.mean_terms.size());
  for (const MapPixels& map : scores.maps) bytes += sizeof(float) * map->size();
  return bytes;
}

}  // namespace

void Outbox::AddAcceptance(const Acceptance& acceptance, int64_t shared_region) {
  acceptance_ = ToProto(acceptance);
  acceptance_->set_shared_region(shared_region);
  terms_ = acceptance.renditions;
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

void Outbox::AddDecoding(DecodingProgress progress) {
  picture_count_ += static_cast<int>(progress.pictures.size());
  decoding_is_due_ |= progress.pictures.empty() || picture_count_ >= kPicturesOfAMessage / 2;
  DecodingProgress& news = decoding_[progress.input];
  news.input = progress.input;
  news.credit_end = progress.credit_end;
  std::ranges::move(progress.pictures, std::back_inserter(news.pictures));
  if (progress.frame_count) news.frame_count = progress.frame_count;
  if (!progress.fallback.empty()) news.fallback = std::move(progress.fallback);
}

bool Outbox::full() const {
  return score_bytes_ >= kScoreBytesLimit || picture_count_ >= kPicturesOfAMessage;
}

// Returns whether that was all. An input's other news goes with its last picture.
bool Outbox::MoveDecoding(v1::Progress& progress) {
  for (int room = kPicturesOfAMessage; !decoding_.empty();) {
    DecodingProgress& news = decoding_.begin()->second;
    if (std::ssize(news.pictures) > room) {
      const auto end = news.pictures.begin() + room;
      *progress.add_decoding() =
          ToProto(DecodingProgress{news.input, news.credit_end, {news.pictures.begin(), end}});
      news.pictures.erase(news.pictures.begin(), end);
      picture_count_ -= room;
      return false;
    }
    room -= static_cast<int>(news.pictures.size());
    picture_count_ -= static_cast<int>(news.pictures.size());
    *progress.add_decoding() = ToProto(news);
    decoding_.erase(decoding_.begin());
  }
  return true;
}

void Outbox::MovePieceOfMap(v1::Progress& progress) {
  std::vector<MapPixels>& maps = scores_.front().maps;
  const std::vector<float>& map = *maps.front();
  const size_t count = std::min(map.size() - pixels_sent_, kScoreBytesLimit / sizeof(float));
  progress.set_map_piece(
      std::string_view(reinterpret_cast<const char*>(&map[pixels_sent_]), count * sizeof(float)));
  pixels_sent_ += count;
  if (pixels_sent_ < map.size()) return;
  score_bytes_ -= sizeof(float) * std::exchange(pixels_sent_, 0);
  maps.erase(maps.begin());
}

bool Outbox::TakeNext(v1::ScoreStreamResponse& response) {
  if (acceptance_) {
    *response.mutable_acceptance() = *std::exchange(acceptance_, std::nullopt);
  } else if (!scores_.empty() || window_end_ > told_window_end_ || decoding_is_due_) {
    v1::Progress& progress = *response.mutable_progress();
    progress.Clear();
    progress.set_window_end(told_window_end_ = window_end_);
    decoding_is_due_ = !MoveDecoding(progress);
    if (decoding_is_due_) return true;
    const auto map_is_next = [this] { return !scores_.empty() && !scores_.front().maps.empty(); };
    if (map_is_next()) {
      MovePieceOfMap(progress);
      return true;
    }
    for (size_t bytes = 0; !scores_.empty() && !map_is_next() && bytes < kScoreBytesLimit;
         scores_.pop_front()) {
      *progress.add_scores() = ToProto(scores_.front());
      bytes += RoughBytes(scores_.front());
      score_bytes_ -= RoughBytes(scores_.front());
    }
  } else if (summary_) {
    *response.mutable_summary() = ToProto(*std::exchange(summary_, std::nullopt), terms_);
  } else {
    return false;
  }
  return true;
}

}  // namespace vmafd
