#include "client/cli/feeder.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "base/status.h"

namespace vmafd {
namespace {

// One core copies out of the page cache at a fraction of what a GPU takes.
int ThreadsFor(const VideoReader& reader, const Acceptance& acceptance) {
  if (!reader.seekable() || acceptance.backend == Backend::kCpu) return 1;
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / static_cast<int>(acceptance.inputs.size()), 1,
                    std::min(6, acceptance.window));
}

class InputFeeder {
 public:
  InputFeeder(VideoReader& reader, int input, int64_t limit, ScoreStream& stream)
      : reader_(reader),
        input_(input),
        limit_(limit),
        stream_(stream),
        threads_left_(ThreadsFor(reader, stream.acceptance())) {
    for (int count = threads_left_; count > 0; --count) threads_.emplace_back([this] { Run(); });
  }

  void Join() { threads_.clear(); }

  // After Join: the whole frames that it was seen to have, and what is wrong with the next.
  int64_t frames() const { return frames_; }
  const absl::Status& cut() const { return cut_; }

 private:
  void Run() {
    absl::StatusOr<bool> more = true;
    while (more.value_or(false)) more = FeedFrame();
    absl::Status status = more.status();
    if (--threads_left_ == 0 && status.ok()) {
      if (frames_ == 0)
        status = cut_.ok() ? absl::DataLossError(reader_.name() + " has no frames") : cut_;
      if (status.ok()) status = stream_.End(input_, frames_);
    }
    if (!status.ok()) stream_.Cancel(status);
  }

  absl::StatusOr<bool> FeedFrame() {
    std::unique_lock lock(mutex_);
    if (stopped_ || (limit_ > 0 && frames_ == limit_)) return false;
    const absl::StatusOr<std::optional<VideoReader::Frame>> next = reader_.Next();
    if (!next.value_or(std::nullopt)) return Stop(next.status());
    const VideoReader::Frame frame = **next;
    ++frames_;
    lock.unlock();
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(input_, frame.index));
    absl::Status read = reader_.Read(frame, slot.value_or(std::span<uint8_t>()));
    if (read.ok() && slot) {
      VMAFD_RETURN_IF_ERROR(stream_.Submit(input_, frame.index));
      return true;
    }
    // A file's size was checked, so this one has shrunk since.
    if (!read.ok() && reader_.seekable()) return read;
    lock.lock();
    if (!read.ok()) --frames_;
    return Stop(read);
  }

  // Needs the mutex.
  absl::StatusOr<bool> Stop(const absl::Status& cause) {
    stopped_ = true;
    if (!cause.ok() && !absl::IsDataLoss(cause)) return cause;
    cut_.Update(cause);
    return false;
  }

  VideoReader& reader_;
  const int input_;
  const int64_t limit_;
  ScoreStream& stream_;
  std::atomic<int> threads_left_;
  // Guards the reader's place and the three below.
  std::mutex mutex_;
  int64_t frames_ = 0;
  bool stopped_ = false;
  absl::Status cut_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<FedResult> Feed(std::span<VideoReader> readers, int64_t frame_limit,
                               ScoreStream& stream, std::stop_source& stop) {
  std::deque<InputFeeder> feeders;
  for (VideoReader& reader : readers)
    feeders.emplace_back(reader, static_cast<int>(feeders.size()), frame_limit, stream);
  absl::StatusOr<Summary> summary = stream.Wait();
  stop.request_stop();
  for (InputFeeder& feeder : feeders) feeder.Join();
  VMAFD_RETURN_IF_ERROR(summary.status());

  FedResult result{*std::move(summary)};
  for (size_t input = 1; input < feeders.size(); ++input) {
    // A cut frame counts as half, so it is longer than a clean end after the same whole frames.
    const auto length = [&](size_t i) { return 2 * feeders[i].frames() + !feeders[i].cut().ok(); };
    const size_t shorter = length(input) < length(0) ? input : 0;
    VMAFD_RETURN_IF_ERROR(feeders[shorter].cut());
    std::string& warning = result.length_warnings.emplace_back();
    if (length(input) == length(0)) continue;
    warning = absl::StrCat("\"", readers[shorter].name(), "\" ended before \"",
                           readers[input - shorter].name(), "\", so only the first ",
                           feeders[shorter].frames(), " frames are scored");
  }
  return result;
}

}  // namespace vmafd
