#include "server/named_streams.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "engine/scores/columns.h"

namespace vmafd {
namespace {

// Longer than the usual time between scrapes, so that no frame goes unseen.
constexpr Seconds kWindow{30};
constexpr size_t kMostColumns = 8;

}  // namespace

NamedStream::NamedStream(const Request& request, const Acceptance& acceptance)
    : frame_rate_(request.live_frame_rate) {
  for (const RenditionTerms& terms : acceptance.renditions) {
    auto& columns = renditions_.emplace_back().columns;
    for (const size_t place : MainColumns(request, terms.columns)) {
      // A model's name is the client's text too.
      if (columns.size() < kMostColumns && CheckName(terms.columns[place]).ok())
        columns.emplace_back(place, terms.columns[place]);
    }
  }
}

void NamedStream::Add(std::span<const FrameScores> scores, TimePoint now) {
  const MutexLock lock(mutex_);
  for (const FrameScores& frame : scores) {
    Rendition& own = renditions_[frame.rendition];
    // The bound keeps an absurdly low rate from overflowing the clock.
    const TimePoint start = After(now, -std::min(++own.frames / frame_rate_, 1e9));
    own.start = std::min(start, own.start.value_or(start));
    if (frame.values.empty()) continue;
    if (own.seconds.empty() || now - own.seconds.back().began >= Seconds(1))
      own.seconds.push_back({now, std::vector<Tally>(own.columns.size())});
    while (now - own.seconds.front().began > kWindow) own.seconds.pop_front();
    for (size_t i = 0; i < own.columns.size(); ++i) {
      const double value = frame.values[own.columns[i].first];
      Tally& tally = own.seconds.back().tallies[i];
      if (std::isfinite(value))
        tally = {tally.sum + value, std::min(tally.least, value), tally.count + 1};
    }
  }
}

absl::Status NamedStream::Add(const AlignmentNews& news) {
  const MutexLock lock(mutex_);
  if (news.rendition < 0 || news.rendition >= std::ssize(renditions_))
    return Invalid("there is no rendition ", news.rendition);
  renditions_[news.rendition].is_lost = news.lost;
  renditions_[news.rendition].slips += news.slipped;
  return absl::OkStatus();
}

void NamedStream::Export(const prometheus::Labels& labels, TimePoint now, Snapshot& series) const {
  const MutexLock lock(mutex_);
  for (size_t r = 0; r < renditions_.size(); ++r) {
    const Rendition& own = renditions_[r];
    prometheus::Labels all = labels;
    all["rendition"] = std::to_string(r);
    series.Counter("stream_frames_total", "A named stream's frames scored.", all,
                   static_cast<double>(own.frames));
    series.Gauge(
        "stream_lag_seconds", "How far its scores have fallen behind its frame rate.", all,
        std::max(SecondsBetween(own.start.value_or(now), now) - own.frames / frame_rate_, 0.0));
    series.Gauge("stream_aligned", "0 while its client finds it out of step with its reference.",
                 all, own.is_lost ? 0 : 1);
    series.Counter("stream_slips_total", "Times that its client found frames dropped or gained.",
                   all, static_cast<double>(own.slips));
    for (size_t i = 0; i < own.columns.size(); ++i) {
      Tally total;
      for (const Second& second : own.seconds) {
        if (now - second.began > kWindow) continue;
        const Tally& tally = second.tallies[i];
        total = {total.sum + tally.sum, std::min(total.least, tally.least),
                 total.count + tally.count};
      }
      if (total.count == 0) continue;
      all["metric"] = own.columns[i].second;
      series.Gauge("stream_score", "The mean of its scores in the last 30 s.", all,
                   total.sum / total.count);
      series.Gauge("stream_score_min", "The least of those.", all, total.least);
    }
  }
}

std::shared_ptr<NamedStream> NamedStreams::Open(const Principal& owner, const Request& request,
                                                const Acceptance& acceptance) {
  if (request.name.empty() || request.live_frame_rate == 0) return nullptr;
  const prometheus::Labels labels = {{"stream", request.name}, {"principal", owner.label()}};
  const MutexLock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.stream.expired(); });
  const auto same = entries_.find(labels);
  if (same != entries_.end() ? same->second.owner_key != owner.key : entries_.size() == limit_)
    return nullptr;
  auto stream = std::make_shared<NamedStream>(request, acceptance);
  entries_[labels] = {owner.key, stream};
  return stream;
}

std::vector<prometheus::MetricFamily> NamedStreams::Collect() const {
  Snapshot series;
  const MutexLock lock(mutex_);
  for (const auto& [labels, entry] : entries_) {
    if (const auto stream = entry.stream.lock()) stream->Export(labels, RealTime(), series);
  }
  return series.Collect();
}

}  // namespace vmafd
