// Exports the recent quality of the live sessions that have names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "engine/schedule/clock.h"
#include "engine/scores/results.h"
#include "prometheus/collectable.h"
#include "server/principals.h"
#include "server/snapshot.h"

namespace vmafd {

// One session's recent scores. Thread-safe.
class NamedStream {
 public:
  NamedStream(const Request& request, const Acceptance& acceptance);

  void Add(std::span<const FrameScores> scores, TimePoint now);
  absl::Status Add(const AlignmentNews& news);
  void Export(const prometheus::Labels& labels, TimePoint now, Snapshot& series) const;

 private:
  // Of one column's finite scores in one second.
  struct Tally {
    double sum = 0;
    double least = INFINITY;
    int64_t count = 0;
  };
  struct Second {
    TimePoint began;
    std::vector<Tally> tallies;
  };
  struct Rendition {
    // The places and the names of those that are exported.
    std::vector<std::pair<size_t, std::string>> columns;
    std::deque<Second> seconds;
    int64_t frames = 0;
    // The earliest that its first frame can have had its scores, if it keeps to its rate.
    std::optional<TimePoint> start;
    bool is_lost = false;
    int64_t slips = 0;
  };

  const double frame_rate_;
  mutable Mutex mutex_;
  std::vector<Rendition> renditions_ ABSL_GUARDED_BY(mutex_);
};

// Thread-safe.
class NamedStreams final : public prometheus::Collectable {
 public:
  explicit NamedStreams(size_t limit) : limit_(limit) {}

  // The series last as long as the result, which is null if there are none. A stream takes them
  // over from one of the same name and owner, which may be a lost call of its own.
  std::shared_ptr<NamedStream> Open(const Principal& owner, const Request& request,
                                    const Acceptance& acceptance);
  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  struct Entry {
    std::string owner_key;
    std::weak_ptr<NamedStream> stream;
  };

  const size_t limit_;
  mutable Mutex mutex_;
  std::map<prometheus::Labels, Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
