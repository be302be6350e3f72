#include "client/job/batch.h"

#include <malloc.h>

#include <algorithm>
#include <deque>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "client/job/heat_maps.h"
#include "client/job/job.h"
#include "client/job/scorer.h"
#include "client/job/sharing.h"

namespace vmafd {
namespace {

constexpr int kMostSideBySide = 64;

// Passes one job's progress on, and takes it back when the job ends.
class JobProgress final : public JobObserver {
 public:
  JobProgress(BatchObserver& observer, size_t pairs)
      : observer_(observer), pairs_(static_cast<int64_t>(pairs)) {}
  ~JobProgress() override { observer_.OnProgress(-reported_, 0); }

  void OnScoringBegin(std::optional<int64_t> expected_frames) override {
    expected_ = expected_frames.value_or(0);
  }
  void OnProgress(int64_t frames) override {
    const double done =
        expected_ > 0 ? static_cast<double>(pairs_ * std::min(frames, expected_)) / expected_ : 0;
    observer_.OnProgress(done - std::exchange(reported_, done),
                         pairs_ * (frames - std::exchange(frames_, frames)));
  }

 private:
  BatchObserver& observer_;
  const int64_t pairs_;
  int64_t expected_ = 0;
  int64_t frames_ = 0;
  double reported_ = 0;
};

struct Task {
  enum class Step : uint8_t { kSplit, kScore, kScoreWithNothingBeside };

  PairGroup pairs;
  Step step = Step::kScore;
};

// Hands tasks to its threads, as long as their inputs together stay within the room.
class Runner {
 public:
  Runner(const JobOptions& options, std::span<const InputPair> pairs, int side_by_side,
         BatchObserver& observer, std::stop_token stop)
      : options_(options),
        pairs_(pairs),
        room_(2 * side_by_side),
        observer_(observer),
        stop_(std::move(stop)) {
    for (PairGroup& group : GroupByReference(pairs)) {
      std::erase_if(group, [&](size_t pair) {
        if (!IsPipe(pairs[pair].reference) && !IsPipe(pairs[pair].distorted)) return false;
        Fail(pair,
             Invalid("a batch may read its inputs more than once, which it cannot do with a pipe"));
        return true;
      });
      if (!group.empty())
        waiting_.push_back({group, group.size() > 1 ? Task::Step::kSplit : Task::Step::kScore});
    }
  }

  void Work() {
    const MutexLock lock(mutex_);
    while (!waiting_.empty() || inputs_in_use_ > 0) {
      if (waiting_.empty() ||
          (inputs_in_use_ > 0 && inputs_in_use_ + InputsOf(waiting_.front()) > room_)) {
        changed_.Wait(mutex_);
        continue;
      }
      const Task task = std::move(waiting_.front());
      waiting_.pop_front();
      inputs_in_use_ += InputsOf(task);
      const int share = Share(task);
      std::vector<Task> further;
      {
        const MutexUnlock unlock(mutex_);
        further = task.step == Task::Step::kSplit ? Split(task) : Score(task, share);
        // Each job has new threads, whose heaps would each keep what its pictures took.
        malloc_trim(0);
      }
      waiting_.insert(waiting_.begin(), further.begin(), further.end());
      inputs_in_use_ -= InputsOf(task);
      changed_.NotifyAll();
    }
  }

 private:
  int InputsOf(const Task& task) const {
    if (task.step == Task::Step::kSplit) return 1;
    return task.step == Task::Step::kScore ? static_cast<int>(task.pairs.size()) + 1 : room_;
  }

  // How many jobs of its size will run at a time. The last few get more of the scorer each.
  int Share(const Task& task) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    int inputs = inputs_in_use_;
    for (size_t i = 0; i < waiting_.size() && inputs < room_; ++i)
      inputs += static_cast<int>(waiting_[i].pairs.size()) + 1;
    return std::max(std::min(inputs, room_) / InputsOf(task), 1);
  }

  std::vector<Task> Split(const Task& task) const {
    std::vector<Task> tasks;
    for (PairGroup& group : SplitByNeeds(options_, pairs_, task.pairs, stop_))
      tasks.push_back({std::move(group)});
    return tasks;
  }

  absl::StatusOr<JobResult> RunGroup(const PairGroup& group, int share) const {
    if (stop_.stop_requested()) return absl::CancelledError();
    JobOptions job = options_;
    job.scorer.jobs_side_by_side = share;
    job.inputs = {pairs_[group[0]].reference};
    for (const size_t pair : group) job.inputs.push_back(pairs_[pair].distorted);
    JobProgress progress(observer_, group.size());
    return RunJob(std::move(job), &progress, stop_);
  }

  // A reference that changes its format is scaled once, to the least of the renditions' depths.
  static bool HasOwnBits(const JobResult& result) {
    const auto depth = [](const InputResult& input) { return input.format.depth; };
    const auto [least, most] =
        std::ranges::minmax_element(std::span(result.inputs).subspan(1), {}, depth);
    return depth(*least) == depth(*most) ||
           (result.inputs[0].changes.empty() && !result.inputs[0].options.follow_changes);
  }

  // Returns the tasks that try again what the company of other pairs may have spoilt.
  std::vector<Task> Score(const Task& task, int share) const {
    const absl::StatusOr<JobResult> result = RunGroup(task.pairs, share);
    const absl::Status& status = result.ok() ? result->status : result.status();
    const bool is_alone = task.pairs.size() == 1;
    if (is_alone && absl::IsResourceExhausted(status) && task.step == Task::Step::kScore &&
        room_ > 2)
      return {{task.pairs, Task::Step::kScoreWithNothingBeside}};
    const bool is_final = is_alone || stop_.stop_requested();
    PairGroup again;
    for (int r = 0; r < std::ssize(task.pairs); ++r) {
      const RenditionResult* own =
          result.ok() && HasOwnBits(*result) ? &result->renditions[r] : nullptr;
      const bool has_scores = own != nullptr && own->summary.frames > 0;
      if (has_scores && (is_final || own->complete || !own->cut_short.ok())) {
        observer_.OnScored(task.pairs[r], *result, r);
        observer_.OnProgress(1, 0);
      } else if (is_final) {
        Fail(task.pairs[r], stop_.stop_requested() ? absl::CancelledError() : status);
      } else {
        again.push_back(task.pairs[r]);
      }
    }
    // Halving finds a bad pair, or a size that fits, in few runs.
    const auto middle = again.begin() + std::ssize(again) / 2;
    std::vector<Task> halves = {{{again.begin(), middle}}, {{middle, again.end()}}};
    std::erase_if(halves, [](const Task& half) { return half.pairs.empty(); });
    return halves;
  }

  void Fail(size_t pair, const absl::Status& cause) const {
    observer_.OnFailed(pair, cause);
    observer_.OnProgress(1, 0);
  }

  const JobOptions& options_;
  const std::span<const InputPair> pairs_;
  const int room_;
  BatchObserver& observer_;
  const std::stop_token stop_;
  Mutex mutex_;
  CondVar changed_;
  std::deque<Task> waiting_ ABSL_GUARDED_BY(mutex_);
  int inputs_in_use_ ABSL_GUARDED_BY(mutex_) = 0;
};

absl::StatusOr<Acceptance> AskForSample(Client& client, Request request) {
  request.reference = {{576, 324}};
  request.reference.frame_rate = {30, 1};
  request.renditions = {request.reference};
  request.live_frame_rate = 0;
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<ScoreStream> stream, client.Open(request, nullptr));
  // A daemon counts a session without frames as a failure.
  const auto black = std::make_shared<const std::vector<uint8_t>>(request.reference.frame_bytes());
  for (const int input : {0, 1}) stream->Lend(input, 0, {black, black->data()}).IgnoreError();
  stream->Finish().IgnoreError();
  return stream->acceptance();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Batch>> Batch::Open(
    JobOptions options, std::function<void(std::string_view)> on_notice) {
  options.inputs.clear();
  VMAFD_RETURN_IF_ERROR(CompleteOptions(options, /*fewest_inputs=*/0));
  VMAFD_RETURN_IF_ERROR(ReadModels(options));
  VMAFD_ASSIGN_OR_RETURN(const std::string heat_map_folder, TakeHeatMapFolder(options.request));
  if (!heat_map_folder.empty())
    return Invalid("the jobs of a batch cannot share cambi's heatmaps_path");
  auto batch = std::make_unique<Batch>();
  VMAFD_ASSIGN_OR_RETURN(
      batch->client_,
      OpenScorer(options.scorer, options.request.required_backend, std::move(on_notice)));
  const absl::StatusOr<Acceptance> sample = AskForSample(*batch->client_, options.request);
  if (sample.ok()) batch->sample_ = *sample;
  if (!absl::IsInvalidArgument(sample.status())) VMAFD_RETURN_IF_ERROR(sample.status());
  options.scorer.shared = batch->client_.get();
  batch->options_ = std::move(options);
  return batch;
}

Batch::~Batch() {
  if (options_.scorer.leave_to_exit) std::ignore = client_.release();
}

int Batch::JobsThatKeepItBusy() const {
  const ScorerOptions& scorer = options_.scorer;
  const DecodingOffer offer =
      scorer.decode_locally ? DecodingOffer() : client_->Offer().value_or(DecodingOffer());
  if (offer.hardware_sessions > 0) return offer.hardware_sessions;
  constexpr int kMostOnCores = 8;
  const int on_cores = std::min(CoresToUse(scorer), kMostOnCores);
  // While one job opens its files, another scores.
  return std::max(
      scorer.server.empty() || offer.software_sessions == 0 ? on_cores : offer.software_sessions,
      2);
}

void Batch::Run(std::span<const InputPair> pairs, int side_by_side, BatchObserver& observer,
                const std::stop_token& stop) {
  side_by_side = std::min(side_by_side > 0 ? side_by_side : JobsThatKeepItBusy(), kMostSideBySide);
  Runner runner(options_, pairs, side_by_side, observer, stop);
  std::vector<std::jthread> threads(std::min<size_t>(side_by_side, pairs.size()));
  for (std::jthread& thread : threads) thread = std::jthread([&runner] { runner.Work(); });
}

}  // namespace vmafd
