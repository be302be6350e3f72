// Reads the pipes of one job so that none holds up another.
//
// One producer may write several pipes, and be stuck on a full one while the job waits for the
// next. An encoder does that for as long as its lookahead. So a reader who is waiting moves what
// the other pipes have into memory. While data flows everywhere, nothing is copied.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/unique_fd.h"
#include "media/pipe_limits.h"

namespace vmafd {

class Pipe;

// Thread-safe.
class PipeGroup : public std::enable_shared_from_this<PipeGroup> {
 public:
  explicit PipeGroup(PipeLimits limits = {}) : limits_(limits) {}

  // `file` may be a FIFO that has had no writer yet. The group must be owned by a shared pointer.
  std::shared_ptr<Pipe> Add(UniqueFd file, std::string name);

 private:
  friend class Pipe;

  std::vector<std::shared_ptr<Pipe>> Others(const Pipe& pipe) const;

  const PipeLimits limits_;
  std::atomic<size_t> buffered_bytes_ = 0;
  mutable Mutex mutex_;
  std::vector<std::weak_ptr<Pipe>> pipes_ ABSL_GUARDED_BY(mutex_);
};

// One thread at a time reads it. failure() is thread-safe.
class Pipe {
 public:
  Pipe(std::shared_ptr<PipeGroup> group, UniqueFd file, std::string name)
      : group_(std::move(group)), file_(std::move(file)), name_(std::move(name)) {}

  // Waits for at least one byte, and gives 0 at the end. It gives Cancelled if `stop` is requested,
  // DataLoss if the pipe has been silent beyond the limit, and ResourceExhausted if the buffer is
  // too small. No error names this pipe.
  absl::StatusOr<size_t> ReadSome(std::span<uint8_t> out, const std::stop_token& stop);
  // Puts back bytes that have been read.
  void Unread(std::string bytes);
  // Why reading has failed, unless it was stopped. From then on every read fails.
  absl::Status failure() const;

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status AwaitBytes(const std::stop_token& stop);
  // The readers of other pipes call the next three.
  bool ShouldBuffer(bool another_is_silent) const;
  void Buffer(bool another_is_silent);
  bool MayHoldUpItsWriter() const;
  absl::Status BufferIsTooSmall(const Pipe& held_up) const;

  const std::shared_ptr<PipeGroup> group_;
  const UniqueFd file_;
  const std::string name_;
  mutable Mutex mutex_;
  // While this is set, no other thread reads the file.
  bool is_being_read_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<std::string> buffer_ ABSL_GUARDED_BY(mutex_);
  // Of the buffer's first piece.
  size_t bytes_taken_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t buffered_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // The most that has had to be buffered before the others went on.
  size_t known_lag_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // Whether another reader has met its end.
  bool has_ended_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
