#include "client/job/job.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/frame_ledger.h"
#include "base/status.h"
#include "client/job/collector.h"
#include "client/job/feeder.h"
#include "client/job/frame_records.h"
#include "client/job/pairing.h"
#include "client/job/scorer.h"
#include "client/job/warnings.h"

namespace vmafd {
namespace {

class Job {
 public:
  Job(JobOptions options, JobObserver& observer, std::stop_token stop)
      : options_(std::move(options)),
        observer_(observer),
        stop_(std::move(stop)),
        records_(options_.inputs.size()) {}

  absl::StatusOr<JobResult> Run() {
    const std::stop_callback on_stop(stop_, [this] { stop_reading_.request_stop(); });
    VMAFD_RETURN_IF_ERROR(ReadModels(options_));
    VMAFD_ASSIGN_OR_RETURN(pairing_, PairInputs(options_, stop_reading_.get_token()));
    RemarkBeforeScoring(pairing_);
    VMAFD_RETURN_IF_ERROR(OpenSession());
    const auto start = std::chrono::steady_clock::now();
    VMAFD_ASSIGN_OR_RETURN(const FeedOutcome fed, Score());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    JobResult result = {pairing_.request, options_.model_paths, stream_->acceptance()};
    result.seconds = elapsed.count();
    result.status = collector_->Finish(fed, stop_.stop_requested());
    result.renditions = collector_->TakeResults();
    for (size_t i = 0; i < pairing_.inputs.size(); ++i)
      result.inputs.push_back(pairing_.inputs[i].Describe(fed.inputs[i].frames));
    const auto has_scores = [](const RenditionResult& own) { return own.summary.frames > 0; };
    if (std::ranges::any_of(result.renditions, has_scores)) return result;
    VMAFD_RETURN_IF_ERROR(result.status);
    return absl::DataLossError("the clip has no frames in the range that is to be reported");
  }

  // The engine knows the inputs by their numbers alone, so this adds their names to its errors.
  absl::Status WithInputNames(const absl::Status& failure) const {
    std::vector<std::pair<std::string, std::string>> names;
    names.reserve(pairing_.inputs.size());
    for (int i = 0; i < std::ssize(pairing_.inputs); ++i)
      names.emplace_back("of " + InputName(i) + ":",
                         absl::StrCat("of ", InputName(i), " (", pairing_.inputs[i].name(), "):"));
    return {failure.code(), absl::StrReplaceAll(failure.message(), names)};
  }

 private:
  absl::Status OpenSession() {
    VMAFD_ASSIGN_OR_RETURN(client_, OpenScorer(options_.scorer, pairing_.request.required_backend,
                                               std::bind_front(&JobObserver::OnNote, &observer_)));
    VMAFD_ASSIGN_OR_RETURN(stream_,
                           client_->Open(pairing_.request, std::bind_front(&Job::OnScores, this)));
    return collector_.emplace(options_.keep, pairing_, stream_->acceptance(), records_, observer_)
        .Start();
  }

  absl::StatusOr<FeedOutcome> Score() {
    const int64_t limit = FrameLimit(options_, pairing_.request, stream_->acceptance());
    const Input& reference = pairing_.inputs[0];
    std::optional<int64_t> expected = reference.reader.tags().frames;
    if (expected) *expected -= reference.skip;
    if (limit > 0) expected = std::min(limit, expected.value_or(limit));
    observer_.OnScoringBegin(expected);
    absl::StatusOr<FeedOutcome> fed =
        Feed(pairing_.inputs, {limit, options_.keep.pictures}, *stream_, records_, stop_reading_);
    observer_.OnScoringEnd();
    return fed;
  }

  // Runs on a thread of the client library's.
  void OnScores(const FrameScores& scores) {
    for (const int input : {0, scores.rendition + 1}) {
      if (const absl::Status status = pairing_.inputs[input].reader.CheckMapped(); !status.ok())
        return stream_->Cancel(status);
    }
    // Finish() returns the cause again.
    if (!collector_->Add(scores).ok()) stop_reading_.request_stop();
  }

  JobOptions options_;
  JobObserver& observer_;
  // The caller's request to stop. The readers also stop once the session has ended.
  const std::stop_token stop_;
  std::stop_source stop_reading_;
  Pairing pairing_;
  FrameRecords records_;
  std::optional<Collector> collector_;
  // Declared last, so that the calls to OnScores() end before the rest goes.
  std::unique_ptr<Client> client_;
  std::unique_ptr<ScoreStream> stream_;
};

}  // namespace

absl::StatusOr<JobResult> RunJob(JobOptions options, JobObserver* observer,
                                 const std::stop_token& stop) {
  VMAFD_RETURN_IF_ERROR(CompleteOptions(options));
  JobObserver nobody;
  Job job(std::move(options), observer != nullptr ? *observer : nobody, stop);
  absl::StatusOr<JobResult> result = job.Run();
  if (!result.ok()) return job.WithInputNames(result.status());
  return result;
}

}  // namespace vmafd
