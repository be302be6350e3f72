// One context's scores, by libvmaf's indices and names.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/output/log_writer.h"
#include "engine/scores/pooling.h"

namespace vmafd::libvmaf {

// Thread-safe.
class ScoreBook {
 public:
  ScoreBook(Acceptance acceptance, int64_t first_index, int subsample);

  void Add(FrameScores scores);
  // No more will come.
  void Close(const absl::Status& outcome);

  // These wait for whatever scores the `frames_read` frames allow.
  absl::StatusOr<Pooled> Pool(const std::string& name, int64_t first, int64_t last,
                              int64_t frames_read);
  absl::StatusOr<std::string> Log(LogFormat format, int64_t frames_read, double seconds);

 private:
  using Lock = std::unique_lock<std::mutex>;

  // One more than the last index that has its scores, or will without more frames.
  int64_t Horizon(int64_t frames_read) const;
  // Waits for the indices below `end`.
  absl::Status Await(Lock& lock, int64_t end);

  const Acceptance acceptance_;
  const int64_t first_index_;
  const int subsample_;
  // Guards the rest.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<FrameScores> frames_;
  Pooler pooler_;
  std::optional<absl::Status> outcome_;
};

}  // namespace vmafd::libvmaf
