// One request is handled at a time, and the next is read only after it. So back-pressure is simply
// not reading: while a chunk waits for its slot, or while the client leaves its scores unread.
//
// A session's call is finished only once the engine has given its outcome, however it ends,
// and the session has given back its memory. So a client that opens another at once finds room.

#include "server/score_reactor.h"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "engine/scores/retry.h"
#include "proto/convert.h"
#include "proto/transport.h"
#include "server/intake.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// Bounds both a message of scores and, roughly, those that wait to be written.
constexpr size_t kScoreBytesLimit = 1 << 20;

size_t RoughBytes(const FrameScores& scores) {
  return 32 + 10 * (scores.values.size() + scores.terms.size());
}

std::string Describe(const absl::Status& status) {
  return absl::StrCat(absl::StatusCodeToString(status.code()), ": ", status.message());
}

class ScoreReactor final
    : public grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>,
      public SessionSink,
      public Call {
 public:
  ScoreReactor(const StreamServices& services, grpc::CallbackServerContext& context)
      : services_(services), context_(context), peer_(context.peer()) {}

  void Start(const std::shared_ptr<ScoreReactor>& self, absl::Status verdict) {
    self_ = self;
    if (verdict.ok()) verdict = services_.calls.Add(self, peer_);
    if (!verdict.ok()) return Fail(verdict);
    const std::lock_guard lock(mutex_);
    wants_request_ = true;
    Advance();
  }

  void Enforce(const Timeouts& timeouts) override {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (self_ == nullptr || opening_) return;
    const auto seconds = [](std::chrono::milliseconds time) {
      return absl::StrCat(time.count() / 1e3, " s");
    };
    if ((writing_ || finished_) && now - write_started_ > timeouts.idle) {
      FailLocked(
          absl::DeadlineExceededError("the client has read nothing for " + seconds(timeouts.idle)));
      // No status can pass a message that is stuck.
      context_.TryCancel();
    } else if (session_id_ == 0) {
      if (now - progress_ > timeouts.opening)
        FailLocked(
            absl::DeadlineExceededError("no opening has come in " + seconds(timeouts.opening)));
    } else if (open_ == nullptr || open_->session().busy() ||
               unwritten_bytes_ >= kScoreBytesLimit) {
      progress_ = now;
    } else if (now - progress_ > timeouts.idle) {
      FailLocked(absl::DeadlineExceededError("the client has completed no frame for " +
                                             seconds(timeouts.idle)));
    }
  }

  void Fail(const absl::Status& cause) override {
    const std::lock_guard lock(mutex_);
    FailLocked(cause);
  }

  void OnReadDone(bool ok) override {
    if (!ok)
      return Fail(absl::AbortedError("the stream stopped before the end of every input was sent"));
    Handle();
  }

  void OnWriteDone(bool ok) override {
    if (!ok) Fail(absl::CancelledError("the client has gone"));
    const std::lock_guard lock(mutex_);
    writing_ = false;
    client_gone_ |= !ok;
    Advance();
  }

  void OnCancel() override { Fail(absl::CancelledError("the client has gone")); }

  void OnDone() override {
    // Declared first, since it may be the last owner of the mutex.
    std::shared_ptr<ScoreReactor> self;
    const std::lock_guard lock(mutex_);
    self = std::move(self_);
    services_.calls.Remove(this, peer_);
  }

  void OnProgress(std::span<const FrameScores> scores, int64_t window_end) override {
    const std::lock_guard lock(mutex_);
    for (const FrameScores& frame : scores) {
      unwritten_bytes_ += RoughBytes(unwritten_.emplace_back(frame));
      last_scored_[frame.rendition] = frame.frame;
    }
    progress_ = Clock::now();
    window_end_ = window_end;
    Advance();
  }

  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    const std::lock_guard lock(mutex_);
    outcome_ = outcome;
    Advance();
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Acts on request_.
  void Handle() {
    std::unique_lock lock(mutex_);
    if (outcome_) return;
    const std::shared_ptr<Intake> open = open_;
    if (open == nullptr && request_.has_opening()) {
      opening_ = true;
      return services_.slow_tasks.Post([self = self_] { self->Open(); });
    }
    lock.unlock();
    if (open == nullptr) return Fail(Invalid("the first message must be an opening"));
    const absl::StatusOr<bool> handled = open->Apply(request_);
    if (!handled.ok()) return Fail(handled.status());
    lock.lock();
    if (*handled) {
      wants_request_ = !open->finished();
    } else {
      awaited_frame_ = request_.chunk().frame();
    }
    Advance();
  }

  // The call cannot finish while opening_ is set, so self_ holds still.
  void Open() {
    RegionLender::Loan loan;
    const absl::StatusOr<Request> request = FromProto(request_.opening());
    absl::StatusOr<std::unique_ptr<Session>> session =
        !request.ok()
            ? request.status()
            : services_.engine.Open(*request, self_, [&](size_t bytes) {
                if (services_.lender != nullptr)
                  loan = services_.lender->Lend(request_.opening().shared_memory_token(), bytes);
                return loan.ring;
              });
    const std::lock_guard lock(mutex_);
    opening_ = false;
    if (session.ok()) {
      const bool shared = loan.ring != nullptr;
      open_ = std::make_shared<Intake>(*std::move(session), *request, shared,
                                       std::bind_front(&Metrics::OnReceived, &services_.metrics));
      region_in_use_ = std::move(loan.in_use);
      const Acceptance& acceptance = open_->session().acceptance();
      session_id_ = acceptance.session_id;
      window_ = acceptance.window;
      last_scored_.assign(request->renditions.size(), -1);
      progress_ = Clock::now();
      acceptance_ = ToProto(acceptance);
      acceptance_->set_shared_region(loan.region);
      window_end_ = written_window_end_ = acceptance.window;
      wants_request_ = true;
      services_.metrics.OnSessionOpened();
      spdlog::info("session={} opened by {}: {}, {} distorted, frames by {}", acceptance.session_id,
                   peer_, ToString(request->reference), request->renditions.size(),
                   shared ? "shared memory" : "gRPC");
      if (!early_failure_.ok()) open_->session().Cancel(early_failure_);
    } else {
      outcome_ = session.status();
    }
    Advance();
  }

  // This and all below need the mutex.
  void FailLocked(const absl::Status& cause) {
    if (outcome_) return;
    if (open_ != nullptr) return open_->session().Cancel(cause);
    if (opening_) return early_failure_.Update(cause);
    outcome_ = cause;
    Advance();
  }

  // Starts whatever may start now.
  void Advance() {
    if (finished_ || opening_) return;
    if (!writing_ && !client_gone_ && FillResponse()) {
      writing_ = true;
      write_started_ = Clock::now();
      StartWrite(&response_);
    }
    if (outcome_) {
      if (open_ != nullptr) Release();
      if (!writing_ && !releasing_) FinishCall();
    } else if (awaited_frame_ && *awaited_frame_ < window_end_) {
      awaited_frame_.reset();
      services_.quick_tasks.Post([self = self_] { self->Handle(); });
    } else if (wants_request_ && unwritten_bytes_ < kScoreBytesLimit) {
      wants_request_ = false;
      StartRead(&request_);
    }
  }

  // Giving memory back may call the driver.
  void Release() {
    releasing_ = true;
    services_.quick_tasks.Post(
        [self = self_, open = std::move(open_), region = std::move(region_in_use_)]() mutable {
          open.reset();
          region.reset();
          const std::lock_guard lock(self->mutex_);
          self->releasing_ = false;
          self->Advance();
        });
  }

  bool FillResponse() {
    if (acceptance_) {
      *response_.mutable_acceptance() = *std::exchange(acceptance_, std::nullopt);
    } else if (!unwritten_.empty() || window_end_ > written_window_end_) {
      v1::Progress& progress = *response_.mutable_progress();
      progress.Clear();
      progress.set_window_end(written_window_end_ = window_end_);
      for (size_t bytes = 0; !unwritten_.empty() && bytes < kScoreBytesLimit;
           unwritten_.pop_front()) {
        *progress.add_scores() = ToProto(unwritten_.front());
        bytes += RoughBytes(unwritten_.front());
        unwritten_bytes_ -= RoughBytes(unwritten_.front());
      }
    } else if (outcome_ && outcome_->ok() && !response_.has_summary()) {
      *response_.mutable_summary() = ToProto(**outcome_);
    } else {
      return false;
    }
    return true;
  }

  void FinishCall() {
    finished_ = true;
    write_started_ = Clock::now();
    absl::Status status = outcome_->status();
    if (client_gone_) status.Update(absl::CancelledError("the client has gone"));
    services_.metrics.OnSessionClosed(session_id_ != 0, status);
    if (session_id_ == 0) {
      if (const auto hint = RetryHint(status))
        context_.AddTrailingMetadata(kRetryTrailer, std::to_string(hint->count()));
      spdlog::warn("refused a session from {}: {}", peer_, Describe(status));
    } else if (status.ok()) {
      spdlog::info("session={} done after {} frames", session_id_, window_end_ - window_);
    } else {
      const std::string last = absl::StrJoin(last_scored_, ",");
      context_.AddTrailingMetadata(kLastScoredTrailer, last);
      const bool any = std::ranges::max(last_scored_) >= 0;
      if (!absl::IsInvalidArgument(status))
        status = {status.code(),
                  absl::StrCat(status.message(), any ? "; the last frame scored is " + last
                                                     : "; no frame was scored")};
      spdlog::warn("session={} failed: {}", session_id_, Describe(status));
    }
    Finish(ToProto(status));
  }

  const StreamServices services_;
  // It lasts while self_ is set.
  grpc::CallbackServerContext& context_;
  const std::string peer_;
  // These belong to the read or its handler, and to the write.
  v1::ScoreStreamRequest request_;
  v1::ScoreStreamResponse response_;

  // Guards all below.
  std::mutex mutex_;
  // gRPC's share of this object. The engine and posted tasks have their own.
  std::shared_ptr<ScoreReactor> self_;
  std::shared_ptr<Intake> open_;
  // 0 unless a session was opened.
  int64_t session_id_ = 0;
  int window_ = 0;
  // For each rendition.
  std::vector<int64_t> last_scored_;
  // When the daemon last had something to do for the client.
  Clock::time_point progress_ = Clock::now();
  Clock::time_point write_started_;
  std::shared_ptr<void> region_in_use_;
  bool opening_ = false;
  absl::Status early_failure_;
  bool wants_request_ = false;
  std::optional<int64_t> awaited_frame_;
  std::optional<v1::Acceptance> acceptance_;
  std::deque<FrameScores> unwritten_;
  size_t unwritten_bytes_ = 0;
  int64_t window_end_ = 0;
  int64_t written_window_end_ = 0;
  bool writing_ = false;
  bool client_gone_ = false;
  std::optional<absl::StatusOr<Summary>> outcome_;
  bool releasing_ = false;
  bool finished_ = false;
};

}  // namespace

grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, grpc::CallbackServerContext& context,
    const absl::Status& verdict) {
  const auto reactor = std::make_shared<ScoreReactor>(services, context);
  reactor->Start(reactor, verdict);
  return reactor.get();
}

}  // namespace vmafd
