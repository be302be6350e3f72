#include "base/io/background_writer.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <deque>
#include <string_view>
#include <thread>
#include <utility>

#include "base/mutex.h"

namespace vmafd {
namespace {

using Clock = std::chrono::steady_clock;

// How soon a wait notices a stop.
constexpr auto kTick = std::chrono::milliseconds(20);

// Returns 0 or an errno. Another process may have made a shared descriptor non-blocking.
int WriteAll(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (pollfd ready = {file, POLLOUT}; errno == EAGAIN) {
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

class BackgroundWriter::State {
 public:
  State(size_t most_bytes, AfterFailure after_failure)
      : most_bytes_(most_bytes), after_failure_(after_failure) {}

  // The thread.
  void Run(const std::function<UniqueFd()>& open) {
    const UniqueFd file = open();
    const int open_error = file.valid() ? 0 : errno;
    const MutexLock lock(mutex_);
    error_ = open_error;
    opening_ = false;
    while (!closed_) {
      if (queue_.empty()) {
        written_.NotifyAll();
        queued_.Wait(mutex_);
        continue;
      }
      const std::string text = std::move(queue_.front());
      queue_.pop_front();
      const bool tries = error_ == 0 || after_failure_ == AfterFailure::kTryEach;
      if (!tries || !WriteInPieces(file.get(), text)) ++dropped_;
      bytes_ -= text.size();
      written_.NotifyAll();
    }
  }

  void Close() {
    const MutexLock lock(mutex_);
    closed_ = true;
    queue_.clear();
    queued_.NotifyOne();
  }

  bool Offer(std::string text) {
    const MutexLock lock(mutex_);
    const bool has_room = bytes_ < most_bytes_;
    has_room ? Queue(std::move(text)) : static_cast<void>(++dropped_);
    return has_room;
  }

  int Write(std::string text, const Patience& patience) {
    const MutexLock lock(mutex_);
    while (bytes_ >= most_bytes_) {
      if (!WaitATick(patience)) return ETIMEDOUT;
    }
    Queue(std::move(text));
    return error_;
  }

  int Flush(const Patience& patience) {
    const MutexLock lock(mutex_);
    while (opening_ || bytes_ > 0) {
      if (!WaitATick(patience)) return ETIMEDOUT;
    }
    return error_;
  }

  int64_t dropped() const {
    const MutexLock lock(mutex_);
    return dropped_;
  }

 private:
  // Small pieces show a slow reader's progress. A pipe keeps each apart from other writers' texts.
  bool WriteInPieces(int file, std::string_view text) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    int error = 0;
    for (size_t done = 0; done < text.size() && error == 0 && !closed_; done += PIPE_BUF) {
      {
        const MutexUnlock unlock(mutex_);
        error = WriteAll(file, text.substr(done, PIPE_BUF));
      }
      last_progress_ = Clock::now();
    }
    if (error_ == 0) error_ = error;
    return error == 0;
  }

  void Queue(std::string text) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (bytes_ == 0) last_progress_ = Clock::now();
    bytes_ += text.size();
    queue_.push_back(std::move(text));
    queued_.NotifyOne();
  }

  // Returns false once patience has run out.
  bool WaitATick(const Patience& patience) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Clock::time_point before = last_progress_;
    if (written_.WaitUntil(mutex_, Clock::now() + kTick) || last_progress_ != before) return true;
    const Clock::duration silence = Clock::now() - last_progress_;
    return !(patience.limit && silence >= *patience.limit) &&
           !(patience.stop.stop_requested() && silence >= Patience::kAfterStop);
  }

  const size_t most_bytes_;
  const AfterFailure after_failure_;
  mutable Mutex mutex_;
  CondVar queued_;
  CondVar written_;
  std::deque<std::string> queue_ ABSL_GUARDED_BY(mutex_);
  // Of the queue, and of the text that is being written.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point last_progress_ ABSL_GUARDED_BY(mutex_) = Clock::now();
  bool opening_ ABSL_GUARDED_BY(mutex_) = true;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  int error_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t dropped_ ABSL_GUARDED_BY(mutex_) = 0;
};

BackgroundWriter::BackgroundWriter(std::function<UniqueFd()> open, size_t most_bytes,
                                   AfterFailure after_failure)
    : state_(std::make_shared<State>(most_bytes, after_failure)) {
  std::thread([state = state_, open = std::move(open)] { state->Run(open); }).detach();
}

BackgroundWriter::BackgroundWriter(int descriptor, size_t most_bytes, AfterFailure after_failure)
    : BackgroundWriter(
          // Copied at once: if the descriptor is closed, its number may soon be another file's.
          [copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)] {
            errno = EBADF;
            return UniqueFd(copy);
          },
          most_bytes, after_failure) {}

BackgroundWriter::~BackgroundWriter() { state_->Close(); }

bool BackgroundWriter::Offer(std::string text) { return state_->Offer(std::move(text)); }

int BackgroundWriter::Write(std::string text, const Patience& patience) {
  return state_->Write(std::move(text), patience);
}

int BackgroundWriter::Flush(const Patience& patience) { return state_->Flush(patience); }

int64_t BackgroundWriter::dropped() const { return state_->dropped(); }

BackgroundWriter& StandardError() {
  static auto& writer = *new BackgroundWriter(STDERR_FILENO, size_t{1} << 20,
                                              BackgroundWriter::AfterFailure::kTryEach);
  return writer;
}

}  // namespace vmafd
