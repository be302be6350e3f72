// One request is handled at a time, and the next is read only after it. So back-pressure is simply
// not reading: while a chunk waits for its slot, or while the client leaves its scores unread.
//
// A session's call is finished only once the engine has given its outcome, however it ends.

#include "server/score_reactor.h"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "base/status.h"
#include "proto/convert.h"
#include "server/chunk_assembler.h"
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
      public SessionSink {
 public:
  ScoreReactor(const StreamServices& services, std::string peer)
      : services_(services), peer_(std::move(peer)) {}

  void Start(std::shared_ptr<ScoreReactor> self) {
    self_ = std::move(self);
    StartRead(&request_);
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

  void OnCancel() override {
    Fail(absl::CancelledError("the client has gone, or the daemon is stopping"));
  }

  void OnDone() override {
    // Declared first, since it may be the last owner of the mutex.
    std::shared_ptr<ScoreReactor> self;
    const std::lock_guard lock(mutex_);
    self = std::move(self_);
    services_.slow_tasks.Post([open = std::move(open_)] {});
  }

  void OnProgress(std::span<const FrameScores> scores, int64_t window_end) override {
    const std::lock_guard lock(mutex_);
    for (const FrameScores& frame : scores)
      unwritten_bytes_ += RoughBytes(unwritten_.emplace_back(frame));
    window_end_ = window_end;
    Advance();
  }

  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    const std::lock_guard lock(mutex_);
    region_in_use_.reset();
    outcome_ = outcome;
    Advance();
  }

 private:
  struct OpenSession {
    OpenSession(std::unique_ptr<Session> opened, const Request& request, bool shared)
        : session(std::move(opened)),
          assembler(*session, request),
          shared_memory(shared),
          inputs_left(1 + request.renditions.size()) {}

    const std::unique_ptr<Session> session;
    ChunkAssembler assembler;
    const bool shared_memory;
    size_t inputs_left;
  };

  // Acts on request_.
  void Handle() {
    std::unique_lock lock(mutex_);
    if (outcome_) return;
    const std::shared_ptr<OpenSession> open = open_;
    if (open == nullptr && request_.has_opening()) {
      opening_ = true;
      return services_.slow_tasks.Post([self = self_] { self->Open(); });
    }
    lock.unlock();
    if (open == nullptr) return Fail(Invalid("the first message must be an opening"));
    const absl::StatusOr<bool> handled = Apply(*open);
    if (!handled.ok()) return Fail(handled.status());
    lock.lock();
    if (*handled) {
      wants_request_ = open->inputs_left > 0;
    } else {
      awaited_frame_ = request_.chunk().frame();
    }
    Advance();
  }

  // False if the request must wait for a slot.
  absl::StatusOr<bool> Apply(OpenSession& open) {
    switch (request_.kind_case()) {
      case v1::ScoreStreamRequest::kChunk: {
        const v1::Chunk& chunk = request_.chunk();
        absl::StatusOr<bool> placed =
            open.assembler.Add(chunk.input(), chunk.frame(), chunk.offset_bytes(), chunk.data());
        if (placed.value_or(false)) services_.metrics.OnReceived(chunk.data().size(), false);
        return placed;
      }
      case v1::ScoreStreamRequest::kSlotsFilled:
        // The slots of any other ring may hold what an earlier session left.
        if (!open.shared_memory) return Invalid("slots_filled needs a session in shared memory");
        for (const v1::SlotsFilled::Slot& slot : request_.slots_filled().slots()) {
          VMAFD_RETURN_IF_ERROR(open.session->Commit(slot.input(), slot.frame()));
          services_.metrics.OnReceived(open.session->acceptance().inputs[slot.input()].frame_bytes,
                                       true);
        }
        return true;
      case v1::ScoreStreamRequest::kEnd:
        for (const v1::End::Input& input : request_.end().inputs()) {
          if (open.inputs_left == 1 && &input != &*request_.end().inputs().rbegin()) {
            return Invalid("the end lists more inputs than are left to end");
          }
          VMAFD_RETURN_IF_ERROR(open.assembler.End(input.input(), input.frame_count()));
          --open.inputs_left;
        }
        return true;
      case v1::ScoreStreamRequest::kOpening:
        return Invalid("a stream takes only one opening");
      case v1::ScoreStreamRequest::KIND_NOT_SET:
        break;
    }
    return Invalid("a message holds nothing that this daemon knows");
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
      open_ = std::make_shared<OpenSession>(*std::move(session), *request, loan.ring != nullptr);
      region_in_use_ = std::move(loan.in_use);
      const Acceptance& acceptance = open_->session->acceptance();
      acceptance_ = ToProto(acceptance);
      acceptance_->set_shared_region(loan.region);
      window_end_ = written_window_end_ = acceptance.window;
      wants_request_ = true;
      services_.metrics.OnSessionOpened();
      spdlog::info("session={} opened by {}: {}, {} distorted, frames by {}", acceptance.session_id,
                   peer_, ToString(request->reference), request->renditions.size(),
                   open_->shared_memory ? "shared memory" : "gRPC");
      if (!early_failure_.ok()) open_->session->Cancel(early_failure_);
    } else {
      outcome_ = session.status();
    }
    Advance();
  }

  void Fail(const absl::Status& cause) {
    const std::lock_guard lock(mutex_);
    if (outcome_) return;
    if (open_ != nullptr) return open_->session->Cancel(cause);
    if (opening_) return early_failure_.Update(cause);
    outcome_ = cause;
    Advance();
  }

  // Starts whatever may start now. Needs the mutex.
  void Advance() {
    if (finished_ || opening_) return;
    if (!writing_ && !client_gone_ && FillResponse()) {
      writing_ = true;
      StartWrite(&response_);
    }
    if (outcome_) {
      if (!writing_) FinishCall();
    } else if (awaited_frame_ && *awaited_frame_ < window_end_) {
      awaited_frame_.reset();
      services_.copy_tasks.Post([self = self_] { self->Handle(); });
    } else if (wants_request_ && unwritten_bytes_ < kScoreBytesLimit) {
      wants_request_ = false;
      StartRead(&request_);
    }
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
    absl::Status status = outcome_->status();
    if (client_gone_) status.Update(absl::CancelledError("the client has gone"));
    services_.metrics.OnSessionClosed(open_ != nullptr, status);
    if (open_ == nullptr) {
      spdlog::warn("refused a session from {}: {}", peer_, Describe(status));
    } else if (status.ok()) {
      spdlog::info("session={} done after {} frames", open_->session->acceptance().session_id,
                   window_end_ - open_->session->acceptance().window);
    } else {
      spdlog::warn("session={} failed: {}", open_->session->acceptance().session_id,
                   Describe(status));
    }
    Finish(ToProto(status));
  }

  const StreamServices services_;
  const std::string peer_;
  // These belong to the read or its handler, and to the write.
  v1::ScoreStreamRequest request_;
  v1::ScoreStreamResponse response_;

  // Guards all below.
  std::mutex mutex_;
  // gRPC's share of this object. The engine and posted tasks have their own.
  std::shared_ptr<ScoreReactor> self_;
  std::shared_ptr<OpenSession> open_;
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
  bool finished_ = false;
};

}  // namespace

grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* StartScoreReactor(
    const StreamServices& services, std::string peer) {
  const auto reactor = std::make_shared<ScoreReactor>(services, std::move(peer));
  reactor->Start(reactor);
  return reactor.get();
}

}  // namespace vmafd
