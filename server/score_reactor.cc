// One request is handled at a time, and the next is read only after it. So back-pressure is simply
// not reading: while a chunk waits for its slot, or while the client leaves its scores unread.
//
// A session's call is finished only once the engine has given its outcome, however it ends,
// and the session has given back its memory. So a client that opens another at once finds room.

#include "server/score_reactor.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/strings/str_join.h"
#include "base/mutex.h"
#include "base/status.h"
#include "engine/scores/retry.h"
#include "proto/convert.h"
#include "proto/transport.h"
#include "server/intake.h"
#include "server/open_session.h"
#include "server/outbox.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// A call goes through these in order. One that never gets a session skips to kFlushing.
enum class Phase : uint8_t {
  // Until the opening has been read.
  kAwaitingOpening,
  // A task is opening the session. A failure meanwhile is kept until that task has ended.
  kOpening,
  // Until the engine has given the outcome, and no request is being applied.
  kScoring,
  // A task is giving back the session's memory.
  kReleasing,
  // Until the last response has been written.
  kFlushing,
  // gRPC has the status.
  kFinished,
  // gRPC has let go of the call, and of its context.
  kGone,
};

// The way of each request: kWanted -> kUnderWay -> kApplying, and from there to any of the others.
enum class Reading : uint8_t {
  // The next request will be read as soon as the outbox has room.
  kWanted,
  kUnderWay,
  // A thread that does not hold the mutex is using the request and the intake.
  kApplying,
  // The request is a chunk, which will be applied again once its frame is inside the window.
  kAwaitingSlot,
  kOver,
};

enum class Writing : uint8_t { kIdle, kUnderWay, kClientGone };

std::string InWords(const absl::Status& status) {
  return absl::StrCat(absl::StatusCodeToString(status.code()), ": ", status.message());
}

absl::Status TimedOut(std::string_view what, std::chrono::milliseconds limit) {
  return absl::DeadlineExceededError(absl::StrCat(what, " ", limit.count() / 1e3, " s"));
}

class ScoreReactor final
    : public grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>,
      public SessionSink,
      public Call {
 public:
  ScoreReactor(const StreamServices& services, grpc::CallbackServerContext& context,
               Principal principal)
      : services_(services),
        context_(context),
        peer_(context.peer()),
        principal_(std::move(principal)) {}

  void Start(const std::shared_ptr<ScoreReactor>& self, absl::Status verdict) {
    const MutexLock lock(mutex_);
    self_ = self;
    if (verdict.ok()) verdict = services_.calls.Add(self, peer_);
    verdict.ok() ? Advance() : FailLocked(verdict);
  }

  void Enforce(const Timeouts& timeouts) override {
    const MutexLock lock(mutex_);
    if (phase_ == Phase::kGone) return;
    if (phase_ == Phase::kScoring) BookUsage();
    const Clock::time_point now = Clock::now();
    const bool client_must_read = writing_ == Writing::kUnderWay || phase_ == Phase::kFinished;
    if (client_must_read && now - write_started_ > timeouts.idle) {
      FailLocked(TimedOut("the client has read nothing for", timeouts.idle));
      // No status can pass a message that is stuck.
      context_.TryCancel();
    } else if (phase_ == Phase::kAwaitingOpening) {
      if (now - client_awaited_since_ > timeouts.opening)
        FailLocked(TimedOut("no opening has come in", timeouts.opening));
    } else if (phase_ != Phase::kScoring || intake_->session().busy() || outbox_.full()) {
      client_awaited_since_ = now;
    } else if (now - client_awaited_since_ > timeouts.idle) {
      FailLocked(TimedOut("the client has completed no frame for", timeouts.idle));
    }
  }

  void Fail(const absl::Status& cause) override {
    const MutexLock lock(mutex_);
    FailLocked(cause);
  }

  const Principal& principal() const override { return principal_; }

  std::optional<v1::ListSessionsResponse::Session> Describe() override {
    const MutexLock lock(mutex_);
    if (phase_ != Phase::kScoring) return std::nullopt;
    BookUsage();
    listed_.set_frame_count(outbox_.frames_scored());
    listed_.set_age_seconds(SecondsBetween(started_, Clock::now()));
    return listed_;
  }

  void OnReadDone(bool ok) override {
    const MutexLock lock(mutex_);
    reading_ = Reading::kOver;
    if (!ok) {
      FailLocked(absl::AbortedError("the stream stopped before the end of every input was sent"));
    } else if (phase_ == Phase::kScoring) {
      ApplyRequest();
    } else if (phase_ == Phase::kAwaitingOpening && request_.has_opening()) {
      phase_ = Phase::kOpening;
      services_.slow_tasks.Post([self = self_] { self->Open(self); });
    } else {
      FailLocked(Invalid("the first message must be an opening"));
    }
  }

  void OnWriteDone(bool ok) override {
    const MutexLock lock(mutex_);
    writing_ = ok ? Writing::kIdle : Writing::kClientGone;
    if (!ok) FailLocked(absl::CancelledError("the client has gone"));
    Advance();
  }

  void OnCancel() override { Fail(absl::CancelledError("the client has gone")); }

  void OnDone() override {
    // Declared first, since it may be the last owner of the mutex.
    std::shared_ptr<ScoreReactor> self;
    const MutexLock lock(mutex_);
    phase_ = Phase::kGone;
    self = std::move(self_);
    services_.calls.Remove(this, peer_);
  }

  void OnProgress(std::span<const FrameScores> scores, int64_t window_end) override {
    const MutexLock lock(mutex_);
    outbox_.AddProgress(scores, window_end);
    pairs_to_book_ += std::ssize(scores);
    if (named_ != nullptr) named_->Add(scores, Clock::now());
    client_awaited_since_ = Clock::now();
    Advance();
  }

  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    const MutexLock lock(mutex_);
    outcome_ = outcome.status();
    if (outcome.ok()) outbox_.AddSummary(*outcome);
    Advance();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void OnDecoding(DecodingProgress progress) {
    const MutexLock lock(mutex_);
    if (outcome_) return;
    if (!progress.fallback.empty()) {
      spdlog::warn("session={} decodes {} in software from here on: {}", session_id_,
                   InputName(progress.input), progress.fallback);
    }
    if (std::ranges::any_of(progress.pictures, &PictureNote::damaged) &&
        !std::exchange(met_damage_, true))
      spdlog::warn("session={} decodes damage in {} in software", session_id_,
                   InputName(progress.input));
    outbox_.AddDecoding(std::move(progress));
    client_awaited_since_ = Clock::now();
    Advance();
  }

  // Passes on what the session has used since the last call.
  void BookUsage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const double seconds = intake_->session().used_seconds();
    services_.usage.Add(principal_,
                        {std::exchange(pairs_to_book_, 0), seconds - listed_.device_seconds()});
    listed_.set_device_seconds(seconds);
  }

  // The task of kOpening.
  void Open(const std::shared_ptr<ScoreReactor>& self) {
    absl::StatusOr<OpenedSession> opened =
        OpenSession(services_, request_.opening(),
                    {principal_, peer_, self, std::bind_front(&ScoreReactor::OnDecoding, self),
                     opening_abandoned_.get_token()});
    const MutexLock lock(mutex_);
    if (opened.ok()) {
      intake_ = std::move(opened->intake);
      region_in_use_ = std::move(opened->region_in_use);
      named_ = std::move(opened->named);
      listed_ = std::move(opened->listed);
      session_id_ = opened->acceptance.session_id;
      outbox_.AddAcceptance(opened->acceptance, opened->region);
      services_.metrics.OnSessionOpened();
      client_awaited_since_ = Clock::now();
      phase_ = Phase::kScoring;
      reading_ = Reading::kWanted;
      if (!failure_while_opening_.ok()) FailLocked(failure_while_opening_);
    } else {
      outcome_ = failure_while_opening_.ok() ? opened.status() : failure_while_opening_;
      phase_ = Phase::kFlushing;
    }
    Advance();
  }

  void ApplyRequest() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    reading_ = Reading::kApplying;
    Intake& intake = *intake_;
    absl::StatusOr<bool> applied;
    {
      const MutexUnlock unlock(mutex_);
      applied = intake.Apply(request_);
    }
    if (!applied.ok()) {
      reading_ = Reading::kOver;
      FailLocked(applied.status());
    } else if (!*applied) {
      reading_ = Reading::kAwaitingSlot;
    } else {
      reading_ = intake.finished() ? Reading::kOver : Reading::kWanted;
    }
    Advance();
  }

  void FailLocked(const absl::Status& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (phase_ == Phase::kAwaitingOpening) {
      outcome_ = cause;
      phase_ = Phase::kFlushing;
      Advance();
    } else if (phase_ == Phase::kOpening) {
      failure_while_opening_.Update(cause);
      opening_abandoned_.request_stop();
    } else if (phase_ == Phase::kScoring) {
      // The engine answers with the outcome.
      intake_->session().Cancel(cause);
    }
  }

  // Starts whatever may start now.
  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (phase_ == Phase::kOpening || phase_ >= Phase::kFinished) return;
    if (writing_ == Writing::kIdle && outbox_.TakeNext(response_)) {
      writing_ = Writing::kUnderWay;
      write_started_ = Clock::now();
      StartWrite(&response_);
    }
    if (!outcome_) {
      if (intake_ != nullptr) intake_->packets().SetPaused(outbox_.full());
      AdvanceReading();
    } else if (phase_ == Phase::kScoring && reading_ != Reading::kApplying) {
      Release();
    } else if (phase_ == Phase::kFlushing && writing_ != Writing::kUnderWay) {
      FinishCall();
    }
  }

  void AdvanceReading() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (reading_ == Reading::kWanted && !outbox_.full()) {
      reading_ = Reading::kUnderWay;
      StartRead(&request_);
    } else if (reading_ == Reading::kAwaitingSlot &&
               request_.chunk().frame() < outbox_.window_end()) {
      reading_ = Reading::kApplying;
      services_.quick_tasks.Post([self = self_] {
        const MutexLock lock(self->mutex_);
        self->ApplyRequest();
      });
    }
  }

  // Giving memory back may call the driver.
  void Release() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    phase_ = Phase::kReleasing;
    BookUsage();
    named_.reset();
    services_.slow_tasks.Post(
        [self = self_, intake = std::move(intake_), region = std::move(region_in_use_)]() mutable {
          intake.reset();
          region.reset();
          const MutexLock lock(self->mutex_);
          self->phase_ = Phase::kFlushing;
          self->Advance();
        });
  }

  void FinishCall() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    phase_ = Phase::kFinished;
    write_started_ = Clock::now();
    absl::Status status = *outcome_;
    if (writing_ == Writing::kClientGone)
      status.Update(absl::CancelledError("the client has gone"));
    services_.metrics.OnSessionClosed(session_id_ != 0, status);
    if (session_id_ == 0) {
      if (const auto hint = RetryHint(status))
        context_.AddTrailingMetadata(kRetryTrailer, std::to_string(hint->count()));
      if (absl::IsResourceExhausted(status)) services_.usage.Add(principal_, {.refusals = 1});
      spdlog::warn("refused a session from {}: {}", peer_, InWords(status));
    } else if (status.ok()) {
      spdlog::info("session={} done after {} frames", session_id_, outbox_.frames_scored());
    } else {
      const std::string last = absl::StrJoin(outbox_.last_scored(), ",");
      context_.AddTrailingMetadata(kLastScoredTrailer, last);
      const bool any = std::ranges::max(outbox_.last_scored()) >= 0;
      if (!absl::IsInvalidArgument(status))
        status = {status.code(),
                  absl::StrCat(status.message(), any ? "; the last frame scored is " + last
                                                     : "; no frame was scored")};
      spdlog::warn("session={} failed: {}", session_id_, InWords(status));
    }
    Finish(ToProto(status));
  }

  const StreamServices services_;
  // It lasts until kGone.
  grpc::CallbackServerContext& context_;
  const std::string peer_;
  const Principal principal_;
  const Clock::time_point started_ = Clock::now();
  const std::stop_source opening_abandoned_;
  // gRPC has these while a read or a write is under way.
  v1::ScoreStreamRequest request_;
  v1::ScoreStreamResponse response_;

  Mutex mutex_;
  Phase phase_ ABSL_GUARDED_BY(mutex_) = Phase::kAwaitingOpening;
  Reading reading_ ABSL_GUARDED_BY(mutex_) = Reading::kWanted;
  Writing writing_ ABSL_GUARDED_BY(mutex_) = Writing::kIdle;
  // gRPC's share of this object. The engine and posted tasks have their own.
  std::shared_ptr<ScoreReactor> self_ ABSL_GUARDED_BY(mutex_);
  // These two are set during kScoring.
  std::unique_ptr<Intake> intake_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<void> region_in_use_ ABSL_GUARDED_BY(mutex_);
  // Null unless its scores are exported.
  std::shared_ptr<NamedStream> named_ ABSL_GUARDED_BY(mutex_);
  v1::ListSessionsResponse::Session listed_ ABSL_GUARDED_BY(mutex_);
  int64_t pairs_to_book_ ABSL_GUARDED_BY(mutex_) = 0;
  // 0 unless a session was opened.
  int64_t session_id_ ABSL_GUARDED_BY(mutex_) = 0;
  bool met_damage_ ABSL_GUARDED_BY(mutex_) = false;
  Outbox outbox_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_while_opening_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
  // When the daemon last had something to do for the client.
  Clock::time_point client_awaited_since_ ABSL_GUARDED_BY(mutex_) = Clock::now();
  Clock::time_point write_started_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, grpc::CallbackServerContext& context,
    const absl::StatusOr<Principal>& principal) {
  const auto reactor =
      std::make_shared<ScoreReactor>(services, context, principal.value_or(Principal()));
  reactor->Start(reactor, principal.status());
  return reactor.get();
}

}  // namespace vmafd
