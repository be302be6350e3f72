#include "client/job/feeder.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/hash/hash.h"
#include "base/cores.h"
#include "base/mutex.h"
#include "base/status.h"
#include "client/job/packet_feeder.h"
#include "client/job/realigned_feeder.h"
#include "client/job/time_pairer.h"

namespace vmafd {
namespace {

// One core copies out of the page cache far more slowly than a GPU scores, and about as fast as
// eight cores score.
int ThreadsFor(const Input& input, const Acceptance& acceptance) {
  if (!input.reads_in_any_order() || input.paired_by_time) return 1;
  const int cores = UsableCores();
  const int share = acceptance.backend == Backend::kCpu ? 8 : std::ssize(acceptance.inputs);
  return std::clamp(cores / share, 1, std::min(6, acceptance.window));
}

bool Fits10Bits(std::span<const uint8_t> deep_samples) {
  for (size_t i = 1; i < deep_samples.size(); i += 2) {
    if (deep_samples[i] > 3) return false;
  }
  return true;
}

// Feeds one input, from construction until Join(). Its threads take frames in turn, and read them
// side by side.
class InputFeeder {
 public:
  InputFeeder(Input& input, int index, const FeedOptions& options, ScoreStream& stream,
              FrameRecords& records, std::stop_token stop)
      : input_(input),
        index_(index),
        options_(options),
        stream_(stream),
        records_(records),
        stop_(std::move(stop)),
        time_pairer_(input),
        fits_10_bits_(input.reader.format().depth > 10 && input.format.layout == Layout::kPlanar &&
                      stream.acceptance().inputs[index].frame_bytes > 0),
        threads_left_(ThreadsFor(input, stream.acceptance())) {
    for (int count = threads_left_; count > 0; --count) threads_.emplace_back([this] { Run(); });
  }

  InputOutcome Join() {
    threads_.clear();
    InputOutcome outcome = Outcome();
    if (const CompressedReader* reader = input_.reader.compressed())
      outcome.faults = reader->faults();
    return outcome;
  }

 private:
  // Whether the thread goes on to another frame. A failure cancels the stream.
  using GoOn = absl::StatusOr<bool>;

  InputOutcome Outcome() {
    const MutexLock lock(mutex_);
    return {frames_, cut_short_, fits_10_bits_};
  }

  void Run() {
    GoOn go_on = true;
    while (go_on.value_or(false)) go_on = input_.paired_by_time ? FeedShownFrame() : FeedFrame();
    absl::Status status = go_on.status();
    // The last thread ends the input.
    if (--threads_left_ == 0) {
      records_.End(index_);
      const InputOutcome outcome = Outcome();
      if (outcome.frames == 0) status.Update(WhyEmpty(outcome));
      if (status.ok()) status = stream_.End(index_, outcome.frames);
    }
    if (!status.ok()) stream_.Cancel(status);
  }

  absl::Status WhyEmpty(const InputOutcome& outcome) const {
    if (stop_.stop_requested()) return absl::CancelledError("interrupted before the first frame");
    if (!outcome.cut_short.ok()) return outcome.cut_short;
    if (input_.paired_by_time && !records_.Find(0, 0))
      return absl::DataLossError("the reference has no frames");
    return HasNoFrames(input_);
  }

  // Sends the input's next frame, by the cheapest way that the input and the stream allow: as a
  // mapping of the file, read straight into the slot, or through a whole picture.
  GoOn FeedFrame() {
    VideoReader::Frame stored{};
    int64_t frame = 0;
    {
      const MutexLock lock(mutex_);
      if (Done()) return false;
      const absl::StatusOr<std::optional<VideoReader::Frame>> next = input_.Next();
      if (!next.value_or(std::nullopt)) return StopReading(next.status());
      stored = **next;
      frame = frames_++;
    }
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(index_, frame));
    const bool needs_picture =
        RecordsPicture(frame) || is_hashed() || !input_.IsScoredAsStored(stored);
    if (slot && !needs_picture && stream_.takes_loans()) {
      if (const auto mapped = input_.reader.Map(stored, slot->size())) {
        Record(frame, {stored.index, stored.time}, {mapped.get(), slot->size()});
        VMAFD_RETURN_IF_ERROR(stream_.Lend(index_, frame, mapped));
        return true;
      }
    }
    // Without a slot the other inputs have ended. The frame is still read, to see if it is whole.
    absl::StatusOr<PictureBytes> picture = nullptr;
    if (slot && needs_picture) {
      picture = input_.ReadPicture(stored);
    } else if (absl::Status read = slot ? input_.reader.Read(stored, *slot) : input_.Pass(stored);
               !read.ok()) {
      picture = read;
    }
    if (picture.ok() && slot)
      return Submit(frame, {stored.index, stored.time, *picture, stored.damaged, stored.changed},
                    *slot);
    // A file's size was checked, so this one has shrunk since.
    if (!picture.ok() && input_.reader.seekable()) return picture.status();
    const MutexLock lock(mutex_);
    if (!picture.ok()) --frames_;
    return StopReading(picture.status());
  }

  // Sends the frame that is shown at the time of the reference's next frame. An input that is
  // paired by time has only one thread.
  GoOn FeedShownFrame() {
    int64_t frame = 0;
    {
      const MutexLock lock(mutex_);
      if (Done()) return false;
      frame = frames_;
    }
    const std::optional<FrameRecord> reference = records_.AwaitReference(frame);
    if (!reference) return false;
    const absl::StatusOr<std::optional<SourceFrame>> shown =
        time_pairer_.FrameShownAt(reference->source.time.value_or(0));
    if (!shown.value_or(std::nullopt)) {
      const MutexLock lock(mutex_);
      return StopReading(shown.status());
    }
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(index_, frame));
    if (!slot) return false;
    {
      const MutexLock lock(mutex_);
      ++frames_;
    }
    return Submit(frame, **shown, *slot);
  }

  // If `source` has no picture, the samples are in the slot already.
  GoOn Submit(int64_t frame, const SourceFrame& source, std::span<uint8_t> slot) {
    if (is_hashed()) VMAFD_RETURN_IF_ERROR(options_.hashes->CheckPicture(frame, *source.picture));
    if (source.picture != nullptr) std::copy_n(source.picture->begin(), slot.size(), slot.begin());
    Record(frame, source, slot);
    VMAFD_RETURN_IF_ERROR(stream_.Submit(index_, frame));
    return true;
  }

  void Record(int64_t frame, const SourceFrame& source, std::span<const uint8_t> scored) {
    FrameRecord record = {source};
    if (!RecordsPicture(frame)) record.source.picture = nullptr;
    if (!scored.empty())
      record.thumbnail = std::make_shared<Thumbnail>(MakeThumbnail(input_.format, scored));
    if (records_.wants_digests()) {
      // The decoders' kind is slower, and is needed only beside theirs.
      record.digest = stream_.acceptance().decoders.empty()
                          ? absl::HashOf(std::string_view(
                                reinterpret_cast<const char*>(scored.data()), scored.size()))
                          : MakeDigest(input_.format, scored);
    }
    if (fits_10_bits_ && !Fits10Bits(scored)) fits_10_bits_ = false;
    records_.Add(index_, frame, std::move(record));
    if (options_.on_recorded) options_.on_recorded(frame);
  }

  bool is_hashed() const { return index_ == 0 && options_.hashes != nullptr; }

  bool RecordsPicture(int64_t frame) const {
    return options_.records_picture && options_.records_picture(frame);
  }

  bool Done() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return stopped_ || stop_.stop_requested() ||
           (options_.frame_limit > 0 && frames_ == options_.frame_limit);
  }

  // Ends the input for all threads. `cause` is OK at its true end. A stop and a frame that is cut
  // short are no failures, because the frames before them are still scored.
  GoOn StopReading(const absl::Status& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    stopped_ = true;
    if (absl::IsCancelled(cause)) return false;
    if (!cause.ok() && !absl::IsDataLoss(cause)) return cause;
    cut_short_.Update(cause);
    return false;
  }

  Input& input_;
  const int index_;
  const FeedOptions options_;
  ScoreStream& stream_;
  FrameRecords& records_;
  const std::stop_token stop_;
  TimePairer time_pairer_;
  std::atomic<bool> fits_10_bits_;
  std::atomic<int> threads_left_;
  // Also keeps the threads' calls of Input::Next() apart.
  Mutex mutex_;
  int64_t frames_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status cut_short_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::vector<InputOutcome>> Feed(std::span<Input> inputs, const FeedOptions& options,
                                               ScoreStream& stream, FrameRecords& records,
                                               std::stop_source& stop) {
  if (inputs[0].realign_reach > 0) return FeedRealigned(inputs, options, stream, records, stop);
  std::vector<std::unique_ptr<InputFeeder>> of_frames(inputs.size());
  std::vector<std::unique_ptr<PacketFeeder>> of_packets(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].sends_packets)
      of_packets[i] = std::make_unique<PacketFeeder>(inputs[i], i, options, stream, records);
  }
  // A decoder's thread may be in this call when a failed session has its outcome.
  struct Gate {
    Mutex mutex;
    bool closed ABSL_GUARDED_BY(mutex) = false;
  };
  const auto gate = std::make_shared<Gate>();
  stream.set_on_decoding([gate, &of_packets](const DecodingProgress& progress) {
    const MutexLock lock(gate->mutex);
    if (!gate->closed) of_packets[progress.input]->OnDecoding(progress);
  });
  const bool is_kept = stream.acceptance().reference_is_kept;
  if (is_kept && !inputs[0].sends_packets) {
    int64_t frame = 0;
    for (const FrameRecord& record : options.hashes->records()) records.Add(0, frame++, record);
    records.End(0);
  }
  for (int i = is_kept ? 1 : 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].sends_packets) {
      of_packets[i]->Start();
    } else {
      of_frames[i] =
          std::make_unique<InputFeeder>(inputs[i], i, options, stream, records, stop.get_token());
    }
  }
  const absl::Status status = stream.Wait().status();
  stop.request_stop();
  {
    const MutexLock lock(gate->mutex);
    gate->closed = true;
  }
  std::vector<InputOutcome> outcomes(inputs.size());
  for (size_t i = is_kept ? 1 : 0; i < inputs.size(); ++i)
    outcomes[i] = inputs[i].sends_packets ? of_packets[i]->Join() : of_frames[i]->Join();
  // A daemon ends the reference with its hashes, even if it is longer.
  if (options.hashes != nullptr &&
      (is_kept || outcomes[0].frames == std::ssize(options.hashes->frames()))) {
    outcomes[0].frames = std::min(inputs[0].KnownLength().value_or(0),
                                  options.frame_limit > 0 ? options.frame_limit : INT64_MAX);
  }
  VMAFD_RETURN_IF_ERROR(status);
  return outcomes;
}

}  // namespace vmafd
