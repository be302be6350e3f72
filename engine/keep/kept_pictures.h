// References' pictures that stay on the device from one session to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/mutex.h"
#include "base/packet.h"
#include "engine/memory/memory_pools.h"
#include "engine/schedule/clock.h"
#include "engine/scores/request.h"

namespace vmafd {

struct KeepingOptions {
  // 0 keeps nothing.
  size_t budget = 0;
  // A run goes once no session has used it for this long.
  Seconds lifetime{600};
};

// What a session needs of its reference's pictures.
struct PictureShape {
  Format format;
  // From the start of each.
  size_t bytes = 0;
  enum Notes : uint8_t { kNone, kPlain, kWithThumbnails } notes = kNone;

  bool Serves(const PictureShape& wanted) const;
};

// The frames of the one session that has brought them, side by side.
struct KeptRun {
  std::string principal;
  PictureShape shape;
  std::vector<FrameHash> hashes;
  // One for each frame. They are blank unless a decoder has made the pictures.
  std::vector<PictureNote> notes;
  Buffer pictures;

  size_t frame_step() const { return Aligned(shape.bytes); }
};

// A cache, in which a frame is found by its principal and its hash. A run stays while anyone has a
// share of it. Of the others, those of the principal that keeps most go first, and among them the
// one that has been idle longest. Thread-safe. It outlives the shares.
class KeptPictures {
 public:
  struct Frame {
    std::shared_ptr<const KeptRun> run;
    int place;
  };
  struct Report {
    size_t bytes = 0;
    std::map<std::string, size_t> bytes_of_principal;
    // Of sessions.
    int64_t hits = 0;
    int64_t misses = 0;
  };

  KeptPictures(const KeepingOptions& options, MemoryPools& pools, TimeSource now)
      : options_(options), pools_(pools), now_(std::move(now)) {}

  const KeepingOptions& options() const { return options_; }

  // How many of the frames it has, in whatever shape.
  int64_t Count(const std::string& principal, std::span<const FrameHash> hashes) const;
  // All of the frames, or none.
  std::vector<Frame> Find(const std::string& principal, std::span<const FrameHash> hashes,
                          const PictureShape& shape);
  // A run for a session to fill, or null if no room can be made. It may call the driver.
  std::shared_ptr<KeptRun> Begin(const std::string& principal, size_t principals_limit,
                                 std::vector<FrameHash> hashes, const PictureShape& shape);
  // Lets later sessions find these frames of the run, unless they are damaged.
  void Publish(const KeptRun& run, int64_t begin, int64_t end);
  void CountSession(bool hit);

  // Drops a run that nobody uses. Returns whether there was one.
  bool Evict();
  // To be called about once a second. Drops the runs that have expired, or that nobody can find.
  void Tidy();

  Report report() const;

 private:
  struct Entry {
    std::shared_ptr<KeptRun> run;
    size_t cost;
    TimePoint used_at;
    // How many of its frames the index leads to.
    int findable = 0;

    bool is_idle() const { return run.use_count() == 1; }
  };
  using Entries = std::list<Entry>;
  struct Place {
    Entries::iterator entry;
    int frame;
  };
  struct Holdings {
    size_t cost = 0;
    absl::flat_hash_map<FrameHash, Place> index;
  };

  // Of that principal, or else of any.
  bool EvictLocked(const std::string* principal) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Drop(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const KeepingOptions options_;
  MemoryPools& pools_;
  const TimeSource now_;
  mutable Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  // Of the principals that have entries.
  std::map<std::string, Holdings> holdings_ ABSL_GUARDED_BY(mutex_);
  size_t cost_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t hits_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t misses_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace vmafd
