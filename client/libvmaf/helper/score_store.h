// Keeps one context's scores, and finds them by libvmaf's indices and names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "client/libvmaf/helper/log_parts.h"
#include "engine/scores/pooling.h"

namespace vmafd::libvmaf {

// Thread-safe.
class ScoreStore {
 public:
  // `first_index` is the index that the caller gave to the session's frame 0.
  ScoreStore(Acceptance acceptance, int64_t first_index, int subsample);

  // Takes the session's scores in order.
  void Add(FrameScores scores);
  // No more scores will come.
  void Close(const absl::Status& outcome);

  // Both wait for the scores that can be had from the `frames_read` frames sent so far. `first` and
  // `last` are the caller's indices, and inclusive.
  absl::StatusOr<Pooled> Pool(const std::string& name, int64_t first, int64_t last,
                              int64_t frames_read);
  // With `after_failure`, it succeeds only for a session that has failed with some frames scored.
  absl::StatusOr<LogParts> CopyLog(int64_t frames_read, bool after_failure);

 private:
  // One more than the last index that has its scores, or will have them without more frames.
  int64_t ScorableEnd(int64_t frames_read) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Waits for the scores of the indices below `end`. Fails if the session has.
  absl::Status Await(int64_t end) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Acceptance acceptance_;
  const int64_t first_index_;
  const int subsample_;
  Mutex mutex_;
  CondVar changed_;
  std::vector<FrameScores> frames_ ABSL_GUARDED_BY(mutex_);
  Pooler pooler_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd::libvmaf
