#include "client/job/job.h"

#include <algorithm>
#include <atomic>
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

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_replace.h"
#include "base/frame_ledger.h"
#include "base/mutex.h"
#include "base/status.h"
#include "client/job/collector.h"
#include "client/job/comparison.h"
#include "client/job/every_stream.h"
#include "client/job/heat_maps.h"
#include "client/job/maps.h"
#include "client/job/pairing.h"
#include "client/job/routes.h"
#include "client/job/scorer.h"
#include "client/job/segment_runner.h"
#include "client/job/worst_pictures.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

// How long work may go on after a stop, and how soon a wait notices one.
constexpr auto kTimeAfterStop = std::chrono::milliseconds(500);
constexpr auto kTick = std::chrono::milliseconds(20);

// Passes notices on from when the inputs have proved good until the job has its result.
// Thread-safe.
class Notices {
 public:
  explicit Notices(JobObserver& observer) : observer_(observer) {}

  void Add(std::string_view text) {
    const MutexLock lock(mutex_);
    if (held_) return static_cast<void>(held_->emplace_back(text));
    if (!closed_) observer_.OnNote(text);
  }

  void Release() {
    const MutexLock lock(mutex_);
    for (const std::string& text : *held_) observer_.OnNote(text);
    held_.reset();
  }

  void Close() {
    const MutexLock lock(mutex_);
    closed_ = true;
  }

 private:
  JobObserver& observer_;
  Mutex mutex_;
  std::optional<std::vector<std::string>> held_ ABSL_GUARDED_BY(mutex_){std::in_place};
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

class Job {
 public:
  Job(JobOptions options, JobObserver& observer, std::stop_token stop)
      : options_(std::move(options)),
        observer_(observer),
        stop_(std::move(stop)),
        notices_(observer) {}

  ~Job() {
    if (stuck_.valid()) stuck_.wait();
    runner_.reset();
    if (options_.scorer.leave_to_exit && !offer_.hardware_codecs.empty() &&
        options_.scorer.server.empty())
      std::ignore = own_client_.release();
  }

  // Whether destruction would wait for work that a stop has not ended.
  bool is_stuck() const { return stuck_.valid(); }

  absl::StatusOr<JobResult> Run() {
    const std::stop_callback on_stop(stop_, [this] { stop_reading_.request_stop(); });
    const absl::Cleanup on_return = [this] { notices_.Close(); };
    VMAFD_RETURN_IF_ERROR(ReadModels(options_));
    VMAFD_ASSIGN_OR_RETURN(const std::string heat_map_folder, TakeHeatMapFolder(options_.request));
    VMAFD_RETURN_IF_ERROR(OpenInputsAndScorer());
    // A metric that cannot draw these pictures says so now, and not after the whole clip.
    if (!options_.keep.maps.empty())
      VMAFD_RETURN_IF_ERROR(Within("--maps", DrawMaps(AsPaired(), 0, 0, stop_).status()));
    VMAFD_ASSIGN_OR_RETURN(acceptance_, OpenRunner(nullptr));
    VMAFD_ASSIGN_OR_RETURN(heat_maps_, HeatMapFiles::Create(heat_map_folder, acceptance_));
    VMAFD_RETURN_IF_ERROR(
        collector_.emplace(options_.keep, pairing_, acceptance_, observer_).Start());
    const auto start = std::chrono::steady_clock::now();
    observer_.OnScoringBegin(ExpectedFrames());
    const absl::StatusOr<std::vector<InputOutcome>> fed = Score();
    notices_.Close();
    observer_.OnScoringEnd();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return MakeResult(fed, elapsed.count());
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
  absl::StatusOr<JobResult> MakeResult(const absl::StatusOr<std::vector<InputOutcome>>& fed,
                                       double seconds) {
    const int64_t frames_scored = CloseCollector();
    if (frames_scored == 0) VMAFD_RETURN_IF_ERROR(fed.status());
    absl::Status early_end = WithInputNames(fed.status());
    // The session has accepted the request, so only a picture can be invalid now. If the very first
    // ones are, the input is not what its header or the flags say.
    if (absl::IsInvalidArgument(early_end) && frames_scored > 1)
      early_end = absl::DataLossError(early_end.message());
    if (stop_.stop_requested()) early_end.Update(absl::CancelledError());
    // A daemon may cancel a call too, which is no stop.
    if (absl::IsCancelled(early_end) && !is_to_stop())
      early_end = absl::UnavailableError(early_end.message());
    const std::vector<InputOutcome> outcomes = fed.value_or(collector_->OutcomesSoFar());

    JobResult result = {pairing_.request, options_.model_paths, acceptance_};
    result.seconds = seconds;
    result.status = collector_->Finish(outcomes, early_end);
    result.renditions = collector_->TakeResults();
    for (size_t i = 0; i < pairing_.inputs.size(); ++i) {
      InputResult& input = result.inputs.emplace_back(pairing_.inputs[i].Describe());
      input.frames_read = outcomes[i].frames;
      input.faults = outcomes[i].faults;
      collector_->Complete(static_cast<int>(i), input);
      if (const std::string& why = outcomes[i].fallback; !why.empty()) {
        input.decoder += ", and then software: " + why;
        observer_.OnNote(absl::StrCat("the GPU handed ", input.name, " to software: ", why));
      }
    }
    if (decodes_pictures_again()) result.status.Update(AddWorstPictures(result.renditions));
    const auto has_scores = [](const RenditionResult& own) { return own.summary.frames > 0; };
    if (std::ranges::none_of(result.renditions, has_scores)) {
      VMAFD_RETURN_IF_ERROR(result.status);
      return absl::DataLossError("the clip has no frames in the range that is to be reported");
    }
    // Whatever else has failed, such as the daemon, would fail again.
    const bool can_go_on = result.status.ok() || absl::IsDataLoss(result.status);
    if (can_go_on && !options_.keep.maps.empty())
      result.status.Update(AddMaps(AsPaired(), result, stop_));
    result.status.Update(heat_maps_.Commit());
    return result;
  }

  // The options of a job that need not find out again what this one has.
  JobOptions AsPaired() const {
    JobOptions job = options_;
    for (size_t i = 0; i < job.inputs.size(); ++i) job.inputs[i] = pairing_.inputs[i].options;
    job.scorer.shared = client_;
    return job;
  }

  absl::Status AddWorstPictures(std::span<RenditionResult> renditions) {
    const std::stop_source give_up;
    std::future<absl::Status> reading =
        std::async(std::launch::async, ReadWorstPictures, std::cref(pairing_), renditions,
                   give_up.get_token());
    if (EndsInTime(reading)) return Within("the worst frames' pictures", reading.get());
    give_up.request_stop();
    return absl::OkStatus();
  }

  bool is_to_stop() const { return stop_.stop_requested() || observer_failed_; }

  // Waits for work, but only briefly once the job is to stop.
  template <typename T>
  bool EndsInTime(const std::future<T>& work) const {
    while (!is_to_stop()) {
      if (work.wait_for(kTick) == std::future_status::ready) return true;
    }
    return work.wait_for(kTimeAfterStop) == std::future_status::ready;
  }

  // Calls the runner on another thread, which a frozen daemon, disk or device may keep for good.
  template <typename T>
  absl::StatusOr<T> UnlessStuck(std::function<absl::StatusOr<T>()> call) {
    const auto result = std::make_shared<absl::StatusOr<T>>();
    std::future<void> work =
        std::async(std::launch::async, [result, call = std::move(call)] { *result = call(); });
    if (EndsInTime(work)) return std::move(*result);
    stuck_ = std::async(std::launch::async, [this, work = std::move(work)] {
      if (runner_) runner_->Cancel();
      work.wait();
    });
    return absl::CancelledError("interrupted before the first frame");
  }

  // A GPU takes a quarter of a second to start, which overlaps with the reading of headers.
  absl::Status OpenInputsAndScorer() {
    auto scorer =
        std::async(std::launch::async, [this]() -> absl::StatusOr<std::unique_ptr<Client>> {
          if (options_.scorer.shared != nullptr) return nullptr;
          return OpenScorer(options_.scorer, options_.request.required_backend,
                            std::bind_front(&Notices::Add, &notices_));
        });
    VMAFD_ASSIGN_OR_RETURN(pairing_, PairInputs(options_, stop_reading_.get_token()));
    absl::StatusOr<std::unique_ptr<Client>> client = scorer.get();
    notices_.Release();
    VMAFD_ASSIGN_OR_RETURN(own_client_, std::move(client));
    client_ = own_client_ != nullptr ? own_client_.get() : options_.scorer.shared;
    if (AnyCompressed(pairing_) && !options_.scorer.decode_locally) {
      VMAFD_ASSIGN_OR_RETURN(offer_,
                             UnlessStuck<DecodingOffer>([this] { return client_->Offer(); }));
    }
    ChooseRoutes(options_, offer_, client_->is_fleet(), "", pairing_);
    return absl::OkStatus();
  }

  // `first` is the acceptance of the job's first try, or null.
  absl::StatusOr<Acceptance> OpenRunner(const Acceptance* first) {
    absl::StatusOr<Acceptance> acceptance;
    do {
      runner_.emplace(*client_, offer_, options_, pairing_, stop_reading_);
      acceptance = UnlessStuck<Acceptance>([this, first] { return runner_->Open(first); });
    } while (!acceptance.ok() && TakeSaferRoute(acceptance.status()));
    VMAFD_RETURN_IF_ERROR(acceptance.status());
    NameDecoders(options_, *acceptance, pairing_);
    if (const std::string why = WhyNotKept(options_, pairing_);
        options_.scorer.keep_reference && !why.empty())
      observer_.OnNote(absl::StrCat(pairing_.inputs[0].name(), " is not kept: ", why));
    if (!options_.request.name.empty() && options_.request.live_frame_rate > 0 &&
        !acceptance->is_monitored) {
      observer_.OnNote(
          "the stream's scores are in no daemon's metrics: that takes --server, and room under its "
          "--max_named_streams");
    }
    for (const Input& input : pairing_.inputs) {
      // Where the GPU scores, software is what limits the speed.
      if (acceptance->backend == Backend::kCuda && input.decoder.starts_with("software"))
        observer_.OnNote(absl::StrCat(input.name(), " is decoded in ", input.decoder));
    }
    return acceptance;
  }

  // Follows an input's changes, or gives up the indices or the packets, if the failure is one that
  // they can cause.
  bool TakeSaferRoute(const absl::Status& failure) {
    for (Input& input : pairing_.inputs) {
      if (input.has_met_change == nullptr || !*input.has_met_change || input.options.follow_changes)
        continue;
      observer_.OnNote(input.name() + " changes midway, so it is decoded and scaled here");
      const bool can_follow = FollowChanges(input, pairing_).ok();
      ChooseRoutes(options_, offer_, client_->is_fleet(), "", pairing_);
      return can_follow;
    }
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
    // Here, an input that changes its format midway has all its frames before that scored.
    const bool has_gone_bad = collector_ && absl::IsInvalidArgument(failure);
    if (!AnySendsPackets(pairing_) || !(too_large || has_gone_bad || absl::IsDataLoss(failure) ||
                                        absl::IsFailedPrecondition(failure)))
      return false;
    const std::string why(WithInputNames(failure).message());
    observer_.OnNote(
        absl::StrCat("the inputs are decoded here, since their packets failed: ", why));
    ChooseRoutes(options_, offer_, client_->is_fleet(), why, pairing_);
    return true;
  }

  absl::StatusOr<std::vector<InputOutcome>> Score() {
    while (true) {
      const SegmentRunner::Output output = {
          std::bind_front(&Job::OnYield, this), std::bind_front(&Notices::Add, &notices_),
          &collector_->records(), options_.keep.pictures && !decodes_pictures_again(),
          std::bind_front(&Job::TakeNews, this)};
      absl::StatusOr<std::vector<InputOutcome>> fed =
          UnlessStuck<std::vector<InputOutcome>>([this, output] { return runner_->Run(output); });
      if (fed.ok() || !CanReopenAll(pairing_) || is_to_stop() || !TakeSaferRoute(fed.status()))
        return fed;
      VMAFD_RETURN_IF_ERROR(OpenRunner(&acceptance_).status());
    }
  }

  void OnYield(Yield yield) {
    const MutexLock lock(collector_mutex_);
    if (collector_is_closed_) return;
    absl::Status status = collector_->AddRecords(std::move(yield.records), yield.records_end);
    if (yield.scores) {
      status = collector_->Add(*yield.scores);
      heat_maps_.Add(*yield.scores);
    }
    if (status.ok()) return;
    // Finish() returns the cause again.
    observer_failed_ = true;
    stop_reading_.request_stop();
  }

  std::vector<AlignmentNews> TakeNews() {
    const MutexLock lock(collector_mutex_);
    return collector_is_closed_ ? std::vector<AlignmentNews>() : collector_->TakeNews();
  }

  // No other thread uses the collector afterwards. Returns how many frames have their scores.
  int64_t CloseCollector() {
    const MutexLock lock(collector_mutex_);
    collector_is_closed_ = true;
    return collector_->frames_done();
  }

  std::optional<int64_t> ExpectedFrames() const {
    const int64_t limit = FrameLimit(options_, pairing_.request, acceptance_.context_after);
    const std::optional<int64_t> expected = pairing_.inputs[0].EstimatedLength();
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
  Notices notices_;
  Pairing pairing_;
  DecodingOffer offer_;
  Acceptance acceptance_;
  std::optional<Collector> collector_;
  HeatMapFiles heat_maps_;
  Mutex collector_mutex_;
  bool collector_is_closed_ ABSL_GUARDED_BY(collector_mutex_) = false;
  std::atomic<bool> observer_failed_ = false;
  std::future<void> stuck_;
  // Declared last, so that the calls to OnYield() end before the rest goes.
  std::unique_ptr<Client> own_client_;
  Client* client_ = nullptr;
  std::optional<SegmentRunner> runner_;
};

}  // namespace

absl::StatusOr<JobResult> RunJob(JobOptions options, JobObserver* observer,
                                 const std::stop_token& stop) {
  VMAFD_RETURN_IF_ERROR(CompleteOptions(options));
  VMAFD_RETURN_IF_ERROR(NameEveryStream(options, stop).status());
  JobObserver nobody;
  const bool leave_to_exit = options.scorer.leave_to_exit;
  auto job =
      std::make_unique<Job>(std::move(options), observer != nullptr ? *observer : nobody, stop);
  absl::StatusOr<JobResult> result = job->Run();
  if (!result.ok()) result = job->WithInputNames(result.status());
  if (leave_to_exit && job->is_stuck()) std::ignore = job.release();
  return result;
}

}  // namespace vmafd
