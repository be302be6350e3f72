// Carries what the reading threads know of each frame to the thread that gets the frame's scores.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/mutex.h"
#include "client/job/result.h"
#include "client/job/thumbnail.h"

namespace vmafd {

struct FrameRecord {
  SourceFrame source;
  // Null if no luma is scored.
  std::shared_ptr<const Thumbnail> thumbnail;
  // A hash of the bytes that are scored, as long as FrameRecords::wants_digests().
  size_t digest = 0;
  // What realigning has met at this frame of a distorted input.
  std::vector<Remark> warnings;
};

struct PlacedRecord {
  int input;
  int64_t frame;
  FrameRecord record;
};

// The records of recent frames of every input. Input 0 is the reference, and frames count from the
// session's first. Thread-safe.
class FrameRecords {
 public:
  explicit FrameRecords(size_t inputs) : records_(inputs), ends_(inputs), ended_(inputs) {}

  void Add(int input, int64_t frame, FrameRecord record);
  // No more frames of the input will be added.
  void End(int input);
  // Each input that goes on has had a frame added that is at least the one before this.
  int64_t reached() const;

  // Nothing if the frame has not been added, or has been forgotten.
  std::optional<FrameRecord> Find(int input, int64_t frame) const;
  // Waits for a frame of the reference. Nothing if the reference ends before that frame.
  std::optional<FrameRecord> AwaitReference(int64_t frame) const;

  // Removes and returns the records of the frames below `end`, in order for each input.
  std::vector<PlacedRecord> TakeBelow(int64_t end);
  // Drops the records of the frames below `end`.
  void Forget(int64_t end);

  // Has the rendition's digests compared with the reference's. Call it before the first frame.
  void WatchForIdentity(int rendition) { identical_ |= 1u << rendition; }
  // Whether the rendition is watched, and none of its frames has differed so far.
  bool identical(int rendition) const { return (identical_ >> rendition & 1) != 0; }
  // False once every watched rendition has differed, which spares the readers the hashing.
  bool wants_digests() const { return identical_ != 0; }

  // Says that a frame was not the one that its number promised, so that no later score may be used.
  void Distrust() { trusted_ = false; }
  bool trusted() const { return trusted_; }

 private:
  std::atomic<bool> trusted_ = true;
  // A bit for each rendition.
  std::atomic<uint32_t> identical_ = 0;
  mutable Mutex mutex_;
  mutable CondVar reference_changed_;
  std::vector<std::map<int64_t, FrameRecord>> records_ ABSL_GUARDED_BY(mutex_);
  // For each input: one more than the highest frame added, and whether that is all.
  std::vector<int64_t> ends_ ABSL_GUARDED_BY(mutex_);
  std::vector<bool> ended_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
