#include "client/job/job.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/frame_ledger.h"
#include "base/mutex.h"
#include "base/status.h"
#include "client/job/collector.h"
#include "client/job/pairing.h"
#include "client/job/routes.h"
#include "client/job/scorer.h"
#include "client/job/segment_runner.h"
#include "client/job/warnings.h"
#include "client/job/worst_pictures.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

// Holds the scorer's notices back until the inputs have proved good. Thread-safe.
class HeldNotices {
 public:
  explicit HeldNotices(JobObserver& observer) : observer_(observer) {}

  void Add(std::string_view text) {
    {
      const MutexLock lock(mutex_);
      if (held_) return static_cast<void>(held_->emplace_back(text));
    }
    observer_.OnNote(text);
  }

  void Release() {
    std::optional<std::vector<std::string>> held;
    {
      const MutexLock lock(mutex_);
      held.swap(held_);
    }
    for (const std::string& text : *held) observer_.OnNote(text);
  }

 private:
  JobObserver& observer_;
  Mutex mutex_;
  std::optional<std::vector<std::string>> held_ ABSL_GUARDED_BY(mutex_){std::in_place};
};

class Job {
 public:
  Job(JobOptions options, JobObserver& observer, std::stop_token stop)
      : options_(std::move(options)),
        observer_(observer),
        stop_(std::move(stop)),
        notices_(observer) {}

  ~Job() {
    runner_.reset();
    if (options_.scorer.leave_engine_to_exit && !offer_.hardware_codecs.empty() &&
        options_.scorer.server.empty())
      std::ignore = client_.release();
  }

  absl::StatusOr<JobResult> Run() {
    const std::stop_callback on_stop(stop_, [this] { stop_reading_.request_stop(); });
    VMAFD_RETURN_IF_ERROR(ReadModels(options_));
    VMAFD_RETURN_IF_ERROR(OpenInputsAndScorer());
    VMAFD_ASSIGN_OR_RETURN(acceptance_, OpenRunner(nullptr));
    VMAFD_RETURN_IF_ERROR(
        collector_.emplace(options_.keep, pairing_, acceptance_, observer_).Start());
    const auto start = std::chrono::steady_clock::now();
    observer_.OnScoringBegin(ExpectedFrames());
    const absl::StatusOr<std::vector<InputOutcome>> fed = Score();
    observer_.OnScoringEnd();
    VMAFD_RETURN_IF_ERROR(fed.status());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    JobResult result = {pairing_.request, options_.model_paths, acceptance_};
    result.seconds = elapsed.count();
    result.status = collector_->Finish(*fed, stop_.stop_requested());
    result.renditions = collector_->TakeResults();
    for (size_t i = 0; i < pairing_.inputs.size(); ++i) {
      if (const std::string& why = (*fed)[i].fallback; !why.empty()) {
        pairing_.inputs[i].decoder += ", and then software: " + why;
        observer_.OnNote(
            absl::StrCat("the GPU handed ", pairing_.inputs[i].name(), " to software: ", why));
      }
      result.inputs.push_back(pairing_.inputs[i].Describe((*fed)[i].frames));
    }
    if (decodes_pictures_again())
      VMAFD_RETURN_IF_ERROR(ReadWorstPictures(pairing_, result.renditions));
    const auto has_scores = [](const RenditionResult& own) { return own.summary.frames > 0; };
    if (std::ranges::any_of(result.renditions, has_scores)) return result;
    VMAFD_RETURN_IF_ERROR(result.status);
    return absl::DataLossError("the clip has no frames in the range that is to be reported");
  }

  // The engine knows the inputs by their numbers alone, so this adds their names to its errors.
  absl::Status WithInputNames(const absl::Status& failure) const {
    std::vector<std::pair<std::string, std::string>> names;
    for (int i = 0; i < std::ssize(pairing_.inputs); ++i) {
      const std::string& name = pairing_.inputs[i].name();
      names.emplace_back("of " + InputName(i) + ":",
                         absl::StrCat("of ", InputName(i), " (", name, "):"));
      names.emplace_back("decoding " + InputName(i) + ":", name + ":");
    }
    return {failure.code(), absl::StrReplaceAll(failure.message(), names)};
  }

 private:
  // A GPU takes a quarter of a second to start, which overlaps with the reading of headers.
  absl::Status OpenInputsAndScorer() {
    auto scorer = std::async(std::launch::async, [this] {
      return OpenScorer(options_.scorer, options_.request.required_backend,
                        std::bind_front(&HeldNotices::Add, &notices_));
    });
    VMAFD_ASSIGN_OR_RETURN(pairing_, PairInputs(options_, stop_reading_.get_token()));
    RemarkBeforeScoring(pairing_);
    IndexInputs(options_, pairing_);
    absl::StatusOr<std::unique_ptr<Client>> client = scorer.get();
    notices_.Release();
    VMAFD_ASSIGN_OR_RETURN(client_, std::move(client));
    if (AnyCompressed(pairing_) && !options_.scorer.decode_locally) {
      VMAFD_ASSIGN_OR_RETURN(offer_, client_->Offer());
    }
    ChooseRoutes(options_, offer_, client_->is_fleet(), "", pairing_);
    return absl::OkStatus();
  }

  // `first` is the acceptance of the job's first try, or null.
  absl::StatusOr<Acceptance> OpenRunner(const Acceptance* first) {
    absl::StatusOr<Acceptance> acceptance;
    do {
      acceptance = runner_.emplace(*client_, offer_, options_, pairing_, stop_reading_).Open(first);
    } while (!acceptance.ok() && TakeSaferRoute(acceptance.status()));
    VMAFD_RETURN_IF_ERROR(acceptance.status());
    NameDecoders(options_, *acceptance, pairing_);
    for (const Input& input : pairing_.inputs) {
      // Where the GPU scores, software is what limits the speed.
      if (acceptance->backend == Backend::kCuda && input.decoder.starts_with("software"))
        observer_.OnNote(absl::StrCat(input.name(), " is decoded in ", input.decoder));
    }
    return acceptance;
  }

  // Gives up the indices or the packets, if the failure is one that they can cause.
  bool TakeSaferRoute(const absl::Status& failure) {
    const bool any_index = std::ranges::any_of(
        pairing_.inputs, [](const Input& input) { return input.index != nullptr; });
    const bool too_large = absl::IsResourceExhausted(failure) && !RetryHint(failure);
    if (absl::IsAborted(failure) && any_index) {
      observer_.OnNote(
          absl::StrCat(failure.message(), ", so the inputs are decoded from their starts"));
      for (Input& input : pairing_.inputs) input.index = nullptr;
      ChooseRoutes(options_, offer_, client_->is_fleet(), "", pairing_);
      return true;
    }
    if (!AnySendsPackets(pairing_) ||
        !(too_large || absl::IsDataLoss(failure) || absl::IsFailedPrecondition(failure)))
      return false;
    const std::string why(WithInputNames(failure).message());
    observer_.OnNote(
        absl::StrCat("the inputs are decoded here, since their packets failed: ", why));
    ChooseRoutes(options_, offer_, client_->is_fleet(), why, pairing_);
    return true;
  }

  absl::StatusOr<std::vector<InputOutcome>> Score() {
    while (true) {
      absl::StatusOr<std::vector<InputOutcome>> fed = runner_->Run(
          {std::bind_front(&Job::OnYield, this), std::bind_front(&JobObserver::OnNote, &observer_),
           &collector_->records(), options_.keep.pictures && !decodes_pictures_again()});
      if (absl::IsCancelled(fed.status()) && (stop_.stop_requested() || observer_failed_) &&
          frames_scored_ > 0)
        return std::vector<InputOutcome>(pairing_.inputs.size(), {frames_scored_});
      if (fed.ok() || !CanReopenAll(pairing_) || stop_.stop_requested() ||
          !TakeSaferRoute(fed.status()))
        return fed;
      VMAFD_RETURN_IF_ERROR(OpenRunner(&acceptance_).status());
    }
  }

  void OnYield(Yield yield) {
    for (PlacedRecord& placed : yield.records) collector_->AddRecord(std::move(placed));
    if (!yield.scores) return;
    frames_scored_ =
        std::max(frames_scored_, yield.scores->frame - pairing_.request.first_frame + 1);
    // Finish() returns the cause again.
    observer_failed_ |= !collector_->Add(*yield.scores).ok();
    if (observer_failed_) stop_reading_.request_stop();
  }

  std::optional<int64_t> ExpectedFrames() const {
    const int64_t limit = FrameLimit(options_, pairing_.request, acceptance_.context_after);
    const Input& reference = pairing_.inputs[0];
    std::optional<int64_t> expected = reference.reader.tags().frames;
    if (expected) *expected -= reference.skip;
    return limit > 0 ? std::min(limit, expected.value_or(limit)) : expected;
  }

  // Else the pictures of all recent frames are kept, in case they are among the worst.
  bool decodes_pictures_again() const {
    return options_.keep.pictures && AnyCompressed(pairing_) && CanReopenAll(pairing_);
  }

  JobOptions options_;
  JobObserver& observer_;
  // The caller's request to stop. The readers also stop once the session has ended.
  const std::stop_token stop_;
  std::stop_source stop_reading_;
  HeldNotices notices_;
  Pairing pairing_;
  DecodingOffer offer_;
  Acceptance acceptance_;
  std::optional<Collector> collector_;
  int64_t frames_scored_ = 0;
  bool observer_failed_ = false;
  // Declared last, so that the calls to OnYield() end before the rest goes.
  std::unique_ptr<Client> client_;
  std::optional<SegmentRunner> runner_;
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
