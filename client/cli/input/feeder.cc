#include "client/cli/input/feeder.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "absl/hash/hash.h"
#include "base/status.h"

namespace vmafd {
namespace {

// One core copies out of the page cache at a fraction of what a GPU takes, and at about what eight
// cores score.
int ThreadsFor(const Input& input, const Acceptance& acceptance) {
  if (!input.reader.seekable() || input.paired_by_time) return 1;
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  const int share = acceptance.backend == Backend::kCpu ? 8 : std::ssize(acceptance.inputs);
  return std::clamp(cores / share, 1, std::min(6, acceptance.window));
}

bool IsShallow(std::span<const uint8_t> deep_samples) {
  for (size_t i = 1; i < deep_samples.size(); i += 2) {
    if (deep_samples[i] > 3) return false;
  }
  return true;
}

class InputFeeder {
 public:
  InputFeeder(Input& input, int index, int64_t limit, ScoreStream& stream, FrameNotes& notes,
              std::stop_token stop)
      : input_(input),
        index_(index),
        limit_(limit),
        stream_(stream),
        notes_(notes),
        stop_(std::move(stop)),
        shallow_(input.format.depth > 10 && input.format.layout == Layout::kPlanar &&
                 stream.acceptance().inputs[index].frame_bytes > 0),
        threads_left_(ThreadsFor(input, stream.acceptance())) {
    for (int count = threads_left_; count > 0; --count) threads_.emplace_back([this] { Run(); });
  }

  Fed Join() {
    threads_.clear();
    return {frames_, cut_, shallow_};
  }

 private:
  using Frame = VideoReader::Frame;

  void Run() {
    absl::StatusOr<bool> more = true;
    while (more.value_or(false)) more = input_.paired_by_time ? FeedShownFrame() : FeedFrame();
    absl::Status status = more.status();
    if (--threads_left_ == 0) {
      if (index_ == 0) notes_.EndReference();
      if (frames_ == 0) status.Update(WhyEmpty());
      if (status.ok()) status = stream_.End(index_, frames_);
    }
    if (!status.ok()) stream_.Cancel(status);
  }

  absl::Status WhyEmpty() const {
    if (stop_.stop_requested()) return absl::CancelledError("interrupted before the first frame");
    if (!cut_.ok()) return cut_;
    if (input_.paired_by_time && !notes_.Find(0, 0))
      return absl::DataLossError("the reference has no frames");
    return absl::DataLossError(
        absl::StrCat(input_.name(), " has no frames",
                     input_.skip > 0 ? absl::StrCat(" from frame ", input_.skip, " on") : ""));
  }

  bool Done() const {
    return stopped_ || stop_.stop_requested() || (limit_ > 0 && frames_ == limit_);
  }

  absl::StatusOr<bool> FeedFrame() {
    std::unique_lock lock(mutex_);
    if (Done()) return false;
    const absl::StatusOr<std::optional<Frame>> next = input_.Next();
    if (!next.value_or(std::nullopt)) return Stop(next.status());
    const int64_t frame = frames_++;
    lock.unlock();
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(index_, frame));
    absl::StatusOr<Bytes> whole = nullptr;
    const bool needs_whole = notes_.keeps_pictures || !input_.plain();
    if (slot && !needs_whole && stream_.takes_loans()) {
      if (const auto mapped = input_.reader.Map(**next, slot->size())) {
        Note(frame, **next, {mapped.get(), slot->size()}, nullptr);
        VMAFD_RETURN_IF_ERROR(stream_.Lend(index_, frame, mapped));
        return true;
      }
    }
    if (slot && needs_whole) {
      whole = input_.ReadWhole(**next);
    } else if (absl::Status read = input_.reader.Read(**next, slot.value_or(std::span<uint8_t>()));
               !read.ok()) {
      whole = read;
    }
    if (whole.ok() && slot) return Submit(frame, **next, *slot, *whole);
    // A file's size was checked, so this one has shrunk since.
    if (!whole.ok() && input_.reader.seekable()) return whole.status();
    lock.lock();
    if (!whole.ok()) --frames_;
    return Stop(whole.status());
  }

  // Only one thread calls this. Each input's time counts from its first frame after the skip.
  absl::StatusOr<bool> FeedShownFrame() {
    const std::optional<FrameNote> reference =
        Done() ? std::nullopt : notes_.AwaitReference(frames_);
    if (!reference) return false;
    if (frames_ == 0) {
      coming_ = input_.Next();
      if (!coming_.value_or(std::nullopt)) return Stop(coming_.status());
      lead_ = (*coming_)->time.value_or(0) - reference->time.value_or(0);
    }
    const double now = reference->time.value_or(0) + lead_ + input_.time_slack;
    while (coming_.value_or(std::nullopt) && (*coming_)->time.value_or(0) <= now) {
      shown_ = **coming_;
      const absl::StatusOr<Bytes> whole = input_.ReadWhole(shown_);
      if (!whole.ok()) return Stop(whole.status());
      shown_bytes_ = *whole;
      coming_ = input_.Next();
    }
    // The last frame is shown as long as any other.
    if (!coming_.value_or(std::nullopt) &&
        now >= shown_.time.value_or(0) + 1 / *input_.frame_rate())
      return Stop(coming_.status());
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(index_, frames_));
    return slot ? Submit(frames_++, shown_, *slot, shown_bytes_) : false;
  }

  // The frame is in `whole` if that is not null, and else in the slot already.
  absl::StatusOr<bool> Submit(int64_t frame, const Frame& source, std::span<uint8_t> slot,
                              const Bytes& whole) {
    if (whole != nullptr) std::copy_n(whole->begin(), slot.size(), slot.begin());
    Note(frame, source, slot, whole);
    VMAFD_RETURN_IF_ERROR(stream_.Submit(index_, frame));
    return true;
  }

  void Note(int64_t frame, const Frame& source, std::span<const uint8_t> scored,
            const Bytes& whole) {
    FrameNote note = {source.index, source.time};
    if (!scored.empty())
      note.thumbnail = std::make_shared<Thumbnail>(MakeThumbnail(input_.format, scored));
    if (notes_.wants_digests())
      note.digest = absl::HashOf(
          std::string_view(reinterpret_cast<const char*>(scored.data()), scored.size()));
    if (notes_.keeps_pictures) note.picture = whole;
    if (shallow_ && !IsShallow(scored)) shallow_ = false;
    notes_.Add(index_, frame, std::move(note));
  }

  // Needs the mutex, where there are several threads.
  absl::StatusOr<bool> Stop(const absl::Status& cause) {
    stopped_ = true;
    if (absl::IsCancelled(cause)) return false;
    if (!cause.ok() && !absl::IsDataLoss(cause)) return cause;
    cut_.Update(cause);
    return false;
  }

  Input& input_;
  const int index_;
  const int64_t limit_;
  ScoreStream& stream_;
  FrameNotes& notes_;
  const std::stop_token stop_;
  std::atomic<bool> shallow_;
  std::atomic<int> threads_left_;
  // For pairing by time.
  absl::StatusOr<std::optional<Frame>> coming_;
  Frame shown_{};
  Bytes shown_bytes_;
  double lead_ = 0;
  // Guards the reader's place and the three below.
  std::mutex mutex_;
  int64_t frames_ = 0;
  bool stopped_ = false;
  absl::Status cut_;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<FedResult> Feed(std::span<Input> inputs, int64_t frame_limit, ScoreStream& stream,
                               FrameNotes& notes, std::stop_source& stop) {
  std::deque<InputFeeder> feeders;
  for (Input& input : inputs)
    feeders.emplace_back(input, static_cast<int>(feeders.size()), frame_limit, stream, notes,
                         stop.get_token());
  absl::StatusOr<Summary> summary = stream.Wait();
  stop.request_stop();
  FedResult result;
  for (InputFeeder& feeder : feeders) result.inputs.push_back(feeder.Join());
  VMAFD_ASSIGN_OR_RETURN(result.summary, std::move(summary));
  return result;
}

}  // namespace vmafd
