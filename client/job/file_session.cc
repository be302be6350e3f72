#include "client/job/file_session.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "client/job/routes.h"

namespace vmafd {
namespace {

// How many of the reference's frames are scored, as far as that is known. 0 is no limit.
int64_t FramesToScore(std::span<const Input> inputs, int64_t limit) {
  int64_t longest = 0;
  for (const Input& input : inputs.subspan(1))
    longest = std::max(longest, input.KnownLength().value_or(INT64_MAX));
  return std::min({inputs[0].KnownLength().value_or(0), longest, limit > 0 ? limit : INT64_MAX});
}

}  // namespace

absl::StatusOr<std::unique_ptr<FileSession>> FileSession::Open(Client& client,
                                                               const JobOptions& job,
                                                               Pairing& pairing,
                                                               std::stop_source& stop,
                                                               const Start& start) {
  std::unique_ptr<FileSession> session(new FileSession(pairing, stop, start.sent));
  session->inputs_ = pairing.inputs;
  if (CanReopenAll(pairing) && AnyCompressed(pairing)) {
    for (const Input& input : pairing.inputs) {
      VMAFD_ASSIGN_OR_RETURN(session->reopened_.emplace_back(),
                             input.Reopen(start.sent, session->own_stop_.get_token()));
    }
    session->inputs_ = session->reopened_;
  }
  const int64_t limit = FrameLimit(job, pairing.request);
  Request request =
      RequestFor(pairing.request, session->inputs_, limit > 0 ? limit - start.sent : 0);
  request.report_begin = std::max(request.report_begin, request.first_frame + start.reported);
  request.first_frame += start.sent;
  if (start.kept_limit) {
    const int64_t count =
        FramesToScore(session->inputs_, *start.kept_limit > 0 ? *start.kept_limit - start.sent : 0);
    session->hashes_ = ReferenceHashes::Of(session->inputs_[0], count, stop.get_token());
    if (session->hashes_ != nullptr) request.reference_hashes = session->hashes_->frames();
  }
  const auto on_scores = std::bind_front(&FileSession::OnScores, session.get());
  VMAFD_ASSIGN_OR_RETURN(
      session->stream_, start.first == nullptr
                            ? client.Open(request, on_scores)
                            : client.OpenSegment(request, on_scores, *start.first, start.may_wait));
  VMAFD_RETURN_IF_ERROR(session->CheckSameScoresAs(start.first));
  return session;
}

absl::Status FileSession::CheckSameScoresAs(const Acceptance* first) const {
  if (first == nullptr || first->fingerprint == acceptance().fingerprint) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the daemon's release or models have changed during the job");
}

absl::StatusOr<std::vector<InputOutcome>> FileSession::Score(Run run) {
  run_ = std::move(run);
  for (int r = 0; r + 1 < std::ssize(inputs_); ++r) {
    if (run_.identity->identical(r)) records_.WatchForIdentity(r);
  }
  for (Input& input : inputs_) {
    if (CompressedReader* reader = input.reader.compressed())
      reader->set_threads(run_.decoding_threads);
    input.GoNear(input.FileFrame(0));
  }
  FeedOptions feed = {.frame_limit = run_.frame_limit > 0 ? run_.frame_limit - sent_ : 0,
                      .limit_is_exact = run_.limit_is_exact,
                      .hashes = hashes_.get()};
  if (run_.record_pictures)
    feed.records_picture = [this](int64_t frame) {
      return (first_frame_ + sent_ + frame) % subsample_ == 0;
    };
  if (subsample_ > 1) feed.on_recorded = std::bind_front(&FileSession::OnRecorded, this);
  const std::stop_callback on_stop(job_stop_.get_token(), [this] { own_stop_.request_stop(); });
  absl::StatusOr<std::vector<InputOutcome>> fed =
      Feed(inputs_, feed, *stream_, records_, reopened_.empty() ? job_stop_ : own_stop_);
  if (!records_.trusted()) return fed.ok() ? IndexIsUntrue() : fed.status();
  VMAFD_RETURN_IF_ERROR(fed.status());
  YieldRecordsBelow(run_.end);
  for (InputOutcome& outcome : *fed) outcome.frames += sent_;
  return fed;
}

// Runs on a thread of the client library's.
void FileSession::OnScores(const FrameScores& scores) {
  const int64_t frame = scores.frame - first_frame_;
  if (frame >= run_.end || !records_.trusted()) return;
  for (const int input : {0, scores.rendition + 1}) {
    if (const absl::Status status = inputs_[input].reader.CheckMapped(); !status.ok())
      return stream_->Cancel(status);
  }
  YieldRecordsBelow(frame + 1, scores);
}

// Between rare scores the records would pile up. An input's threads may record frames out of order,
// but only within the window.
void FileSession::OnRecorded(int64_t session_frame) {
  const int64_t end = sent_ + std::min(session_frame, records_.reached()) - acceptance().window;
  if (end > sent_ && records_.trusted()) YieldRecordsBelow(std::min(end, run_.end));
}

void FileSession::YieldRecordsBelow(int64_t end, std::optional<FrameScores> scores) {
  const MutexLock lock(yield_mutex_);
  Yield yield = {records_.TakeBelow(end - sent_), end, std::move(scores)};
  for (PlacedRecord& placed : yield.records) placed.frame += sent_;
  if (yield.scores || !yield.records.empty()) run_.on_yield(std::move(yield));
  if (!acceptance().is_monitored) return;
  for (const AlignmentNews& news : run_.take_news()) stream_->ReportAlignment(news);
}

}  // namespace vmafd
