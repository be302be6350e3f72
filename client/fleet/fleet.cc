#include "client/fleet/fleet.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <thread>

#include "base/status.h"
#include "client/fleet/segments.h"
#include "engine/scores/pooling.h"

namespace vmafd {
namespace {

using Leg = DaemonSet::Leg;
using Segment = Segments::Segment;

// Frames that end every session they meet must not go round the whole fleet.
constexpr int kMostFruitlessLosses = 5;

// Each lane is a thread that runs one segment at a time. Another thread alone calls the stream.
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
    VMAFD_ASSIGN_OR_RETURN(first_leg_,
                           daemons_.Open(
                               request_, [this](const FrameScores& scores) { Add(first_, scores); },
                               nullptr, stop_.get_token()));
    acceptance_ = first_leg_.stream->acceptance();
    cutting_ = PlanCutting(request_, acceptance_, options_, daemons_.size());
    if (cutting_.lanes == 1 && daemons_.size() > 1 && request_.live_frame_rate == 0 &&
        options_.segment_frames != 0 && options_.on_notice) {
      options_.on_notice("the buffer is too small for two segments, so one daemon works at a time");
    }
    acceptance_.window = cutting_.window;
    const size_t bytes = acceptance_.window * acceptance_.slot_bytes;
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "allocating the buffer of frames");
    madvise(data, bytes, MADV_HUGEPAGE);
    buffer_.reset(static_cast<uint8_t*>(data), [bytes](uint8_t* mapped) { munmap(mapped, bytes); });
    const Lock lock(mutex_);
    ledger_.emplace(static_cast<int>(acceptance_.inputs.size()), acceptance_.window);
    first_ = &segments_.emplace(request_, acceptance_, cutting_.length, *ledger_).Cut();
    first_->reading = 0;
    return acceptance_;
  }

  void Start() {
    threads_.emplace_back([this] { Deliver(); });
    threads_.emplace_back([this] { RunLane(first_, std::move(first_leg_)); });
    for (int lane = 1; lane < cutting_.lanes; ++lane)
      threads_.emplace_back([this] { RunLane(NextSegment(), {}); });
  }

  uint8_t* slot(int64_t frame) override { return buffer_.get() + acceptance_.slot_start(frame); }
  bool copies_frames() const override { return true; }

  void Submit(int input, int64_t frame) override {
    Change([&] { failure_.Update(ledger_->Commit(input, frame)); });
  }
  void End(int input, int64_t frame_count) override {
    Change([&] { failure_.Update(ledger_->End(input, frame_count)); });
  }
  void Cancel(const absl::Status& cause) override {
    Change([&] { failure_.Update(cause); });
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Change(auto change) {
    const Lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  // The mutex guards the pointer too, which is null until the first session is known.
  void Add(Segment* const& segment, const FrameScores& scores) {
    Change([&] {
      if (segment != nullptr) segments_->Add(*segment, scores);
    });
  }

  void Deliver() {
    std::vector<Pooler> poolers(acceptance_.renditions.begin(), acceptance_.renditions.end());
    Lock lock(mutex_);
    while (failure_.ok()) {
      const std::vector<FrameScores> scores = segments_->Take();
      const int64_t unneeded = std::min(segments_->FirstNeeded(), ledger_->complete());
      if (scores.empty() && unneeded <= ledger_->retired()) {
        if (segments_->all_taken() && ledger_->all_ended()) break;
        changed_.wait(lock);
        continue;
      }
      ledger_->Retire(std::max(unneeded, ledger_->retired()));
      const int64_t window_end = ledger_->window_end();
      lock.unlock();
      for (const FrameScores& frame : scores) poolers[frame.rendition].Add(frame);
      stream_.OnProgress(scores, window_end);
      lock.lock();
    }
    const absl::Status failure = failure_;
    lock.unlock();
    stop_.request_stop();
    Summary summary;
    for (const Pooler& pooler : poolers) summary.renditions.push_back(pooler.Summarise());
    stream_.OnOutcome(failure.ok() ? absl::StatusOr<Summary>(summary) : failure);
  }

  // Null if there will be none.
  Segment* NextSegment() {
    Lock lock(mutex_);
    changed_.wait(lock, stop_.get_token(),
                  [&] { return segments_->can_cut() || segments_->all_cut(); });
    return segments_->can_cut() && !stop_.stop_requested() ? &segments_->Cut() : nullptr;
  }

  void RunLane(Segment* segment, Leg leg) {
    for (; segment != nullptr; segment = NextSegment()) {
      const absl::Status status = Score(*segment, std::exchange(leg, {}));
      if (!status.ok()) return Cancel(status);
      Change([&] { segment->done = true; });
    }
  }

  // The segment's first frame without scores, once it has come. Nothing if there is none.
  std::optional<int64_t> AwaitWork(const Segment& segment) {
    Lock lock(mutex_);
    int64_t first = 0;
    changed_.wait(lock, stop_.get_token(), [&] {
      first = segments_->FirstMissing(segment);
      return first == segment.end || first < ledger_->complete();
    });
    if (first == segment.end || stop_.stop_requested()) return std::nullopt;
    return first;
  }

  // `leg` may be empty, or else starts at frame 0.
  absl::Status Score(Segment& segment, Leg leg) {
    absl::Status loss;
    int64_t last_first = -1;
    for (int fruitless = 0;;) {
      if (leg.stream != nullptr) {
        loss = Drive(std::exchange(leg, {}), segment);
        if (absl::IsInvalidArgument(loss)) return loss;
      }
      const std::optional<int64_t> first = AwaitWork(segment);
      if (!first) return absl::OkStatus();
      const int64_t index = request_.first_frame + *first;
      fruitless = std::exchange(last_first, *first) == *first ? fruitless + 1 : 0;
      if (fruitless == kMostFruitlessLosses) {
        loss.Update(absl::InternalError("its scores did not come"));
        return Within(absl::StrCat("frame ", index, " failed in ", fruitless, " sessions"), loss);
      }
      if (!loss.ok() && options_.on_notice)
        options_.on_notice(absl::StrCat(loss.message(), "; going on from frame ", index));
      absl::StatusOr<Leg> opened = OpenLeg(segment, *first);
      VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("no daemon takes frame ", index), opened.status()));
      leg = *std::move(opened);
    }
  }

  absl::StatusOr<Leg> OpenLeg(Segment& segment, int64_t first) {
    const int64_t start = std::max<int64_t>(first - acceptance_.context_before, 0);
    Change([&] { segment.reading = start; });
    Request request = request_;
    request.first_frame += start;
    request.report_begin = request_.first_frame + first;
    return daemons_.Open(
        request, [this, &segment](const FrameScores& scores) { Add(&segment, scores); },
        &acceptance_, stop_.get_token());
  }

  // Runs a session to its end.
  absl::Status Drive(const Leg& leg, Segment& segment) {
    absl::Status outcome;
    {
      const std::stop_callback on_stop(
          stop_.get_token(), [&] { leg.stream->Cancel(absl::CancelledError("cancelled")); });
      const std::jthread feeder([&](const std::stop_token& stop) {
        if (const absl::Status fed = Feed(*leg.stream, segment, stop); !fed.ok())
          leg.stream->Cancel(fed);
      });
      outcome = leg.stream->Wait().status();
    }
    Change([&] { segment.reading = FrameLedger::kUnknown; });
    if (outcome.ok() || absl::IsInvalidArgument(outcome) || stop_.stop_requested()) return outcome;
    daemons_.NoteFailure(*leg.daemon, outcome);
    return Within("lost the session on " + leg.daemon->endpoint.address, outcome);
  }

  absl::Status Feed(ScoreStream& session, Segment& segment, const std::stop_token& stop) {
    const int inputs = static_cast<int>(acceptance_.inputs.size());
    const int64_t last = segment.end + acceptance_.context_after;
    std::vector<int64_t> ends(inputs);
    std::vector<bool> ended(inputs);
    Lock lock(mutex_);
    for (const int64_t start = segment.reading; !ended[0]; ++segment.reading) {
      const int64_t frame = segment.reading;
      changed_.notify_all();
      const auto is_known = [&] {
        return frame < ledger_->complete() || frame >= std::min(last, ledger_->needed(0));
      };
      if (!changed_.wait(lock, stop, is_known)) break;
      for (int input = 0; input < inputs; ++input)
        ends[input] = std::min(last, ledger_->needed(input));
      lock.unlock();
      for (int input = 0; input < inputs; ++input) {
        // No input may be empty, so one that has ended gets a blank frame, whose scores are
        // dropped.
        if (frame < ends[input] || frame == start) {
          VMAFD_RETURN_IF_ERROR(Copy(session, input, frame, start, frame >= ends[input]));
        } else if (!ended[input]) {
          ended[input] = true;
          VMAFD_RETURN_IF_ERROR(session.End(input, frame - start));
        }
      }
      lock.lock();
    }
    return absl::OkStatus();
  }

  absl::Status Copy(ScoreStream& session, int input, int64_t frame, int64_t start, bool blank) {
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
  // The first session's, with the buffer's window.
  Acceptance acceptance_;
  Cutting cutting_{};
  std::shared_ptr<uint8_t> buffer_;
  std::stop_source stop_;
  // Guards the four below it, and the segments.
  std::mutex mutex_;
  std::optional<FrameLedger> ledger_;
  std::optional<Segments> segments_;
  Segment* first_ = nullptr;
  absl::Status failure_;
  std::condition_variable_any changed_;
  Leg first_leg_;
  std::vector<std::jthread> threads_;
};

class FleetClient final : public Client {
 public:
  FleetClient(Discovery discovery, const RemoteOptions& options)
      : options_(options), daemons_(std::move(discovery), options.retry_time) {}

  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    VMAFD_RETURN_IF_ERROR(Validate(request));
    auto stream = std::make_unique<ScoreStream>(request, std::move(on_scores));
    auto transport = std::make_unique<FleetTransport>(*stream, daemons_, options_, request);
    VMAFD_ASSIGN_OR_RETURN(Acceptance acceptance, transport->Open());
    FleetTransport& started = *transport;
    stream->Attach(std::move(acceptance), std::move(transport));
    started.Start();
    return stream;
  }

 private:
  const RemoteOptions options_;
  DaemonSet daemons_;
};

}  // namespace

std::unique_ptr<Client> ConnectFleet(Discovery discovery, const RemoteOptions& options) {
  return std::make_unique<FleetClient>(std::move(discovery), options);
}

}  // namespace vmafd
