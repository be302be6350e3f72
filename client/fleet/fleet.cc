#include "client/fleet/fleet.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <map>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "client/fleet/segments.h"
#include "engine/scores/pooling.h"

namespace vmafd {
namespace {

using DaemonSession = DaemonSet::DaemonSession;
using Segment = Segments::Segment;

// A frame that makes every session fail must not be tried on the whole fleet.
constexpr int kMostAttemptsWithoutProgress = 5;

// Whether another session would fail alike, or is not wanted.
bool IsFinal(const absl::Status& failure) {
  return absl::IsInvalidArgument(failure) || absl::IsPermissionDenied(failure);
}

// Each worker is a thread that scores one segment at a time, in as many sessions as that takes. One
// further thread delivers the scores, and is the only one that calls the stream.
class FleetTransport final : public Transport {
 public:
  FleetTransport(ScoreStream& stream, DaemonSet& daemons, const RemoteOptions& options,
                 Request request)
      : stream_(stream), daemons_(daemons), options_(options), request_(std::move(request)) {}

  ~FleetTransport() override {
    Cancel(absl::CancelledError("cancelled"));
    threads_.clear();
  }

  // The first session is opened now, so that the caller hears of a refusal.
  absl::StatusOr<Acceptance> Open() {
    VMAFD_ASSIGN_OR_RETURN(
        first_session_,
        daemons_.Open(
            request_, [this](const FrameScores& scores) { AddToFirstSegment(scores); }, nullptr,
            stop_.get_token()));
    acceptance_ = first_session_.stream->acceptance();
    // The next daemon may not keep it, so its frames go into the buffer all the same.
    acceptance_.reference_is_kept = false;
    plan_ = PlanSegments(request_, acceptance_, options_, daemons_.size());
    if (plan_.workers == 1 && daemons_.size() > 1 && request_.live_frame_rate == 0 &&
        acceptance_.renditions[0].maps.empty() && options_.segment_frames != 0 &&
        request_.reference_hashes.empty() && options_.on_notice) {
      options_.on_notice("the buffer is too small for two segments, so one daemon works at a time");
    }
    acceptance_.window = plan_.window;
    const size_t bytes = acceptance_.window * acceptance_.slot_bytes;
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "allocating the buffer of frames");
    madvise(data, bytes, MADV_HUGEPAGE);
    buffer_.reset(static_cast<uint8_t*>(data), [bytes](uint8_t* mapped) { munmap(mapped, bytes); });
    const MutexLock lock(mutex_);
    ledger_.emplace(static_cast<int>(acceptance_.inputs.size()), acceptance_.window);
    first_segment_ = &segments_.emplace(request_, acceptance_, plan_.length, *ledger_).StartNext();
    first_segment_->next_read = 0;
    return acceptance_;
  }

  void Start() {
    threads_.emplace_back([this] { DeliverScores(); });
    threads_.emplace_back([this] { RunWorker(first_segment(), std::move(first_session_)); });
    for (int worker = 1; worker < plan_.workers; ++worker)
      threads_.emplace_back([this] { RunWorker(NextSegment(), {}); });
  }

  uint8_t* slot(int64_t frame) override { return buffer_.get() + acceptance_.slot_start(frame); }
  bool copies_frames() const override { return true; }

  void Submit(int input, int64_t frame) override {
    const MutexLock lock(mutex_);
    failure_.Update(ledger_->Commit(input, frame));
    changed_.notify_all();
  }

  void End(int input, int64_t frame_count) override {
    const MutexLock lock(mutex_);
    failure_.Update(ledger_->End(input, frame_count));
    changed_.notify_all();
  }

  void SendAlignment(const AlignmentNews& news) override {
    const MutexLock lock(mutex_);
    is_lost_[news.rendition] = news.lost;
    if (monitored_ != nullptr) monitored_->ReportAlignment(news);
  }

  void Cancel(const absl::Status& cause) override {
    const MutexLock lock(mutex_);
    failure_.Update(cause);
    changed_.notify_all();
  }

 private:
  Segment* first_segment() {
    const MutexLock lock(mutex_);
    return first_segment_;
  }

  // The first session opens before its segment exists, because its acceptance sizes the segments.
  void AddToFirstSegment(const FrameScores& scores) {
    if (Segment* const segment = first_segment()) AddScores(*segment, scores);
  }

  void AddScores(Segment& segment, const FrameScores& scores) {
    const MutexLock lock(mutex_);
    segments_->Add(segment, scores);
    changed_.notify_all();
  }

  void SetNextRead(Segment& segment, int64_t frame) {
    const MutexLock lock(mutex_);
    segment.next_read = frame;
    changed_.notify_all();
  }

  // Passes scores on in order, frees the slots that no session needs any more, and at the end gives
  // the stream its outcome.
  void DeliverScores() {
    std::vector<Pooler> poolers(acceptance_.renditions.begin(), acceptance_.renditions.end());
    absl::Status failure;
    {
      const MutexLock lock(mutex_);
      while (failure_.ok()) {
        const std::vector<FrameScores> scores = segments_->TakeScores();
        const int64_t unneeded = std::min(segments_->FirstNeeded(), ledger_->complete());
        if (scores.empty() && unneeded <= ledger_->retired()) {
          if (segments_->all_taken() && ledger_->all_ended()) break;
          changed_.wait(mutex_);
          continue;
        }
        ledger_->Retire(std::max(unneeded, ledger_->retired()));
        const int64_t window_end = ledger_->window_end();
        const MutexUnlock unlock(mutex_);
        for (const FrameScores& frame : scores) poolers[frame.rendition].Add(frame);
        stream_.OnProgress(scores, window_end);
      }
      failure = failure_;
    }
    stop_.request_stop();
    Summary summary;
    for (const Pooler& pooler : poolers) summary.renditions.push_back(pooler.Summarise());
    stream_.OnOutcome(failure.ok() ? absl::StatusOr<Summary>(summary) : failure);
  }

  // Waits until the next segment can start. Null if there will be none.
  Segment* NextSegment() {
    const MutexLock lock(mutex_);
    changed_.wait(mutex_, stop_.get_token(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return segments_->can_start_next() || segments_->all_started();
    });
    return segments_->can_start_next() && !stop_.stop_requested() ? &segments_->StartNext()
                                                                  : nullptr;
  }

  void RunWorker(Segment* segment, DaemonSession session) {
    for (; segment != nullptr; segment = NextSegment()) {
      const absl::Status status = ScoreSegment(*segment, std::exchange(session, {}));
      if (!status.ok()) return Cancel(status);
      const MutexLock lock(mutex_);
      segment->done = true;
      changed_.notify_all();
    }
  }

  // Waits until the segment's first frame without scores is in the buffer, and returns that frame.
  // Nothing if all have their scores.
  std::optional<int64_t> AwaitUnscoredFrame(const Segment& segment) {
    const MutexLock lock(mutex_);
    int64_t first = 0;
    changed_.wait(mutex_, stop_.get_token(), [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      first = segments_->FirstMissing(segment);
      return first == segment.end || first < ledger_->complete();
    });
    if (first == segment.end || stop_.stop_requested()) return std::nullopt;
    return first;
  }

  // Opens one session after another until the segment has all its scores. `session` is the clip's
  // first, which is open already, or else is empty.
  absl::Status ScoreSegment(Segment& segment, DaemonSession session) {
    absl::Status loss;
    int64_t last_first = -1;
    for (int attempts_without_progress = 0;;) {
      if (session.stream != nullptr) {
        loss = RunSession(std::exchange(session, {}), segment);
        if (IsFinal(loss)) return loss;
      }
      const std::optional<int64_t> first = AwaitUnscoredFrame(segment);
      if (!first) return absl::OkStatus();
      const int64_t index = request_.first_frame + *first;
      attempts_without_progress =
          std::exchange(last_first, *first) == *first ? attempts_without_progress + 1 : 0;
      if (attempts_without_progress == kMostAttemptsWithoutProgress) {
        loss.Update(absl::InternalError("its scores did not come"));
        return Within(
            absl::StrCat("frame ", index, " failed in ", attempts_without_progress, " sessions"),
            loss);
      }
      if (!loss.ok() && options_.on_notice)
        options_.on_notice(absl::StrCat(loss.message(), "; going on from frame ", index));
      absl::StatusOr<DaemonSession> opened = OpenSession(segment, *first);
      VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("no daemon takes frame ", index), opened.status()));
      session = *std::move(opened);
    }
  }

  absl::StatusOr<DaemonSession> OpenSession(Segment& segment, int64_t first) {
    const int64_t start = std::max<int64_t>(first - acceptance_.context_before, 0);
    SetNextRead(segment, start);
    Request request = request_;
    request.first_frame += start;
    request.report_begin = request_.first_frame + first;
    std::vector<FrameHash>& hashes = request.reference_hashes;
    hashes.erase(hashes.begin(), hashes.begin() + std::min(start, std::ssize(hashes)));
    return daemons_.Open(
        request, [this, &segment](const FrameScores& scores) { AddScores(segment, scores); },
        &acceptance_, stop_.get_token());
  }

  // Only a live stream is monitored, and it has one session at a time.
  void SetMonitored(ScoreStream* session) {
    const MutexLock lock(mutex_);
    if (!acceptance_.is_monitored) return;
    monitored_ = session;
    if (session == nullptr) return;
    for (const auto& [rendition, lost] : is_lost_) session->ReportAlignment({rendition, lost});
  }

  // Runs a session to its end.
  absl::Status RunSession(const DaemonSession& session, Segment& segment) {
    absl::Status outcome;
    {
      const std::stop_callback on_stop(
          stop_.get_token(), [&] { session.stream->Cancel(absl::CancelledError("cancelled")); });
      const std::jthread feeder([&](const std::stop_token& stop) {
        if (const absl::Status fed = Feed(*session.stream, segment, stop); !fed.ok())
          session.stream->Cancel(fed);
      });
      SetMonitored(session.stream.get());
      outcome = session.stream->Wait().status();
      SetMonitored(nullptr);
    }
    SetNextRead(segment, FrameLedger::kUnknown);
    if (outcome.ok() || IsFinal(outcome) || stop_.stop_requested()) return outcome;
    daemons_.NoteFailure(*session.daemon, outcome);
    return Within("lost the session on " + session.daemon->endpoint.address, outcome);
  }

  // Copies the segment's frames, and the context around them, from the buffer into a session.
  absl::Status Feed(ScoreStream& session, Segment& segment, const std::stop_token& stop) {
    const int inputs = static_cast<int>(acceptance_.inputs.size());
    const int64_t last = segment.end + acceptance_.context_after;
    std::vector<int64_t> ends(inputs);
    std::vector<bool> ended(inputs);
    const MutexLock lock(mutex_);
    for (const int64_t start = segment.next_read; !ended[0]; ++segment.next_read) {
      const int64_t frame = segment.next_read;
      changed_.notify_all();
      const auto is_known = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return frame < ledger_->complete() || frame >= std::min(last, ledger_->needed(0));
      };
      if (!changed_.wait(mutex_, stop, is_known)) break;
      for (int input = 0; input < inputs; ++input)
        ends[input] = std::min(last, ledger_->needed(input));
      const MutexUnlock unlock(mutex_);
      for (int input = 0; input < inputs; ++input) {
        // No input may be empty, so one that has ended gets a blank frame, whose scores are
        // dropped.
        if (frame < ends[input] || frame == start) {
          VMAFD_RETURN_IF_ERROR(CopyFrame(session, input, frame, start, frame >= ends[input]));
        } else if (!ended[input]) {
          ended[input] = true;
          VMAFD_RETURN_IF_ERROR(session.End(input, frame - start));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status CopyFrame(ScoreStream& session, int input, int64_t frame, int64_t start,
                         bool blank) {
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> lent,
                           session.Borrow(input, frame - start));
    if (lent && blank) std::ranges::fill(*lent, 0);
    if (lent && !blank)
      std::memcpy(lent->data(), slot(frame) + acceptance_.inputs[input].slot_offset, lent->size());
    return session.Submit(input, frame - start);
  }

  ScoreStream& stream_;
  DaemonSet& daemons_;
  const RemoteOptions& options_;
  const Request request_;
  // The first session's acceptance, with the buffer's window.
  Acceptance acceptance_;
  SegmentPlan plan_{};
  std::shared_ptr<uint8_t> buffer_;
  std::stop_source stop_;
  // Also guards the fields of every Segment, apart from the constant `end`.
  Mutex mutex_;
  std::optional<FrameLedger> ledger_ ABSL_GUARDED_BY(mutex_);
  std::optional<Segments> segments_ ABSL_GUARDED_BY(mutex_);
  Segment* first_segment_ ABSL_GUARDED_BY(mutex_) = nullptr;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  ScoreStream* monitored_ ABSL_GUARDED_BY(mutex_) = nullptr;
  // The latest news of each rendition's alignment.
  std::map<int, bool> is_lost_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable_any changed_;
  DaemonSession first_session_;
  std::vector<std::jthread> threads_;
};

class FleetClient final : public Client {
 public:
  FleetClient(Discovery discovery, const RemoteOptions& options)
      : options_(options), daemons_(std::move(discovery), options) {}

  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    VMAFD_RETURN_IF_ERROR(Validate(request));
    if (!request.codings.empty())
      return OpenUnbuffered(request, std::move(on_scores), nullptr, /*may_wait=*/true);
    auto stream = std::make_unique<ScoreStream>(request, std::move(on_scores));
    auto transport = std::make_unique<FleetTransport>(*stream, daemons_, options_, request);
    VMAFD_ASSIGN_OR_RETURN(Acceptance acceptance, transport->Open());
    FleetTransport& started = *transport;
    stream->Attach(std::move(acceptance), std::move(transport));
    started.Start();
    return stream;
  }

  absl::StatusOr<DecodingOffer> Offer() override { return daemons_.Offer(); }
  bool is_fleet() const override { return true; }

  absl::StatusOr<std::unique_ptr<ScoreStream>> OpenSegment(const Request& request,
                                                           ScoreCallback on_scores,
                                                           const Acceptance& first,
                                                           bool may_wait) override {
    return OpenUnbuffered(request, std::move(on_scores), &first, may_wait);
  }

 private:
  // One session on one daemon. Only the caller knows where packets can be cut, so resuming is its
  // job.
  absl::StatusOr<std::unique_ptr<ScoreStream>> OpenUnbuffered(const Request& request,
                                                              ScoreCallback on_scores,
                                                              const Acceptance* first,
                                                              bool may_wait) {
    // The stream holds its callback, and so its claim on the daemon, for as long as it lives.
    const auto claim = std::make_shared<std::shared_ptr<const DaemonSet::Daemon>>();
    const auto pass_on = [claim, on_scores = std::move(on_scores)](const FrameScores& scores) {
      if (on_scores) on_scores(scores);
    };
    VMAFD_ASSIGN_OR_RETURN(DaemonSession session,
                           daemons_.Open(request, pass_on, first, {}, may_wait));
    *claim = std::move(session.daemon);
    return std::move(session.stream);
  }

  const RemoteOptions options_;
  DaemonSet daemons_;
};

}  // namespace

std::unique_ptr<Client> ConnectFleet(Discovery discovery, const RemoteOptions& options) {
  return std::make_unique<FleetClient>(std::move(discovery), options);
}

}  // namespace vmafd
