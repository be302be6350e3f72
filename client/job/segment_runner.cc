#include "client/job/segment_runner.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/status.h"
#include "client/job/cuts.h"
#include "client/job/routes.h"

namespace vmafd {
namespace {

constexpr int kMostWorkers = 64;
// Of segments that this process decodes: the most at a time, and the memory for their pictures, of
// which an input holds about that many.
constexpr int kMostLocalWorkers = 16;
constexpr size_t kLocalBytes = size_t{4} << 30;
constexpr size_t kPicturesOfAnInput = 32;
// A new decoder on the GPU takes as long to make as 30 frames take to decode.
constexpr int64_t kShortestOnHardware = 96;
constexpr int64_t kShortestInSoftware = 24;
constexpr int64_t kLongestKeptInOneSession = 300;
// How many segments a worker may be ahead of the first that is not done.
constexpr int kLookAhead = 3;
// A frame that makes every session fail must not be tried on the whole fleet.
constexpr int kMostAttemptsWithoutProgress = 5;

int Cores(const ScorerOptions& scorer) {
  return std::max(CoresToUse(scorer) / scorer.jobs_side_by_side, 1);
}

absl::Status Interrupted() { return absl::CancelledError("interrupted before the first frame"); }

bool UsesHardware(const Acceptance& acceptance) {
  return std::ranges::any_of(acceptance.decoders, &DecoderTerms::hardware);
}

// The frames, counted as the input sends them, at which its decoding can start.
std::vector<int64_t> StartsOf(const Input& input) {
  std::vector<int64_t> starts;
  starts.reserve(input.index->keys.size());
  for (const PacketIndex::Key& key : input.index->keys)
    starts.push_back(input.SentBefore(key.first_frame));
  return starts;
}

}  // namespace

absl::StatusOr<Acceptance> SegmentRunner::Open(const Acceptance* first) {
  // A fleet must buffer frames that are decoded here, as it does only for a first session.
  const bool is_first = first == nullptr || !AnySendsPackets(pairing_);
  FileSession::Start start = {.first = is_first ? nullptr : first};
  keeping_ = ChooseKeeping();
  if (keeping_ == Keeping::kInOneSession) start.kept_limit = FrameLimitOf(INT64_MAX);
  VMAFD_ASSIGN_OR_RETURN(first_session_, FileSession::Open(client_, job_, pairing_, stop_, start));
  acceptance_ = first_session_->acceptance();
  VMAFD_RETURN_IF_ERROR(first_session_->CheckSameScoresAs(first));
  return acceptance_;
}

SegmentRunner::Keeping SegmentRunner::ChooseKeeping() const {
  if (!job_.scorer.keep_reference || !WhyNotKept(job_, pairing_).empty()) return Keeping::kNo;
  const int64_t limit = FrameLimit(job_, pairing_.request);
  const auto is_long = [](const Input& input) {
    return input.KnownLength().value_or(0) > kLongestKeptInOneSession;
  };
  return AnySendsPackets(pairing_) && (limit == 0 || limit > kLongestKeptInOneSession) &&
                 std::ranges::all_of(pairing_.inputs, is_long) && CanReopenAll(pairing_)
             ? Keeping::kInEachSegment
             : Keeping::kInOneSession;
}

int64_t SegmentRunner::FrameLimitOf(int64_t end) const {
  if (end != INT64_MAX) return end + acceptance_.context_after;
  return FrameLimit(job_, pairing_.request,
                    keeping_ == Keeping::kNo ? acceptance_.context_after : kContextFrames);
}

int SegmentRunner::WantedWorkers() const {
  const auto decoded_here = [](const Input& input) {
    return input.reader.compressed() != nullptr && !input.sends_packets;
  };
  const bool in_process = job_.scorer.server.empty();
  if (std::ranges::none_of(pairing_.inputs, decoded_here) &&
      (UsesHardware(acceptance_) || !in_process)) {
    const bool all_on_hardware = std::ranges::all_of(acceptance_.decoders, &DecoderTerms::hardware);
    const int sessions = (all_on_hardware ? offer_.hardware_sessions : offer_.software_sessions) /
                         job_.scorer.jobs_side_by_side;
    // The offer counts on two decoders a session.
    return std::clamp<int>(2 * sessions / std::max<int>(std::ssize(acceptance_.decoders), 2), 1,
                           kMostWorkers);
  }
  size_t bytes = 0;
  for (const Input& input : pairing_.inputs)
    bytes += kPicturesOfAnInput * input.reader.format().frame_bytes();
  return std::clamp<int>(kLocalBytes / bytes, 1, std::min(Cores(job_.scorer), kMostLocalWorkers));
}

std::vector<int64_t> SegmentRunner::Cuts(int workers) const {
  // Frames for a daemon are not worth the sessions, and a fleet cuts those itself.
  const bool sends_only_frames = !job_.scorer.server.empty() && !AnySendsPackets(pairing_);
  // Maps are too large to wait for those of an earlier segment.
  const bool has_maps = !acceptance_.renditions[0].maps.empty();
  if (!CanReopenAll(pairing_) || !AnyCompressed(pairing_) || sends_only_frames || has_maps ||
      pairing_.request.live_frame_rate > 0 || keeping_ == Keeping::kInOneSession)
    return {};
  const int64_t limit = FrameLimit(job_, pairing_.request, acceptance_.context_after);
  int64_t length = limit > 0 ? limit : INT64_MAX;
  // The others decode up to a cut from their own key frames, so the rarest key frames choose.
  std::optional<std::vector<int64_t>> starts;
  for (const Input& input : pairing_.inputs) {
    if (!input.KnownLength()) return {};
    length = std::min(length, *input.KnownLength());
  }
  // Every input must have each segment's context whole.
  const int64_t context = acceptance_.context_before + acceptance_.context_after;
  const int64_t first_reported = pairing_.request.report_begin - pairing_.request.first_frame;
  for (const Input& input : pairing_.inputs) {
    if (input.index == nullptr) continue;
    std::vector<int64_t> own = StartsOf(input);
    std::erase_if(
        own, [&](int64_t start) { return start <= first_reported || start + context >= length; });
    if (!starts || own.size() < starts->size()) starts = std::move(own);
  }
  return ChooseCuts(*starts, {length, workers,
                              UsesHardware(acceptance_) ? kShortestOnHardware : kShortestInSoftware,
                              job_.scorer.remote.segment_frames});
}

absl::StatusOr<std::vector<InputOutcome>> SegmentRunner::Run(Output output) {
  output_ = std::move(output);
  const std::vector<int64_t> cuts = Cuts(WantedWorkers());
  workers_ = std::min<int>(WantedWorkers(), std::ssize(cuts) + 1);
  if (keeping_ == Keeping::kInEachSegment) first_session_.reset();
  Segment* first = nullptr;
  {
    const MutexLock lock(mutex_);
    int64_t begin = 0;
    for (size_t i = 0; i <= cuts.size(); ++i) {
      // A segment's context lies after its key frame, so that the group before need not be decoded.
      const int64_t end = i < cuts.size() ? cuts[i] + acceptance_.context_before : INT64_MAX;
      segments_.push_back(
          {end, std::vector(acceptance_.renditions.size(), std::exchange(begin, end))});
    }
    first = &segments_.front();
    first->state = Segment::State::kRunning;
    workers_left_ = workers_;
    outcomes_.resize(pairing_.inputs.size());
  }
  // Packets that stop midway leave gaps among their frames, and so would segments.
  can_end_early_ = cuts.empty() && !AnySendsPackets(pairing_);
  {
    // A session of the pairing's own inputs requests the stop itself, once it has its outcome.
    const std::stop_callback on_stop(can_end_early_ ? std::stop_token() : stop_.get_token(),
                                     [this] { failed_.request_stop(); });
    std::vector<std::jthread> helpers;
    for (int i = 1; i < workers_; ++i) helpers.emplace_back([this] { Work(Claim(), nullptr); });
    Work(first, std::move(first_session_));
  }
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(failure_);
  return outcomes_;
}

void SegmentRunner::Work(Segment* segment, std::unique_ptr<FileSession> session) {
  for (; segment != nullptr; segment = Claim()) {
    const absl::StatusOr<bool> scored = ScoreSegment(*segment, std::exchange(session, nullptr));
    if (!scored.ok()) return Fail(scored.status());
    const MutexLock lock(mutex_);
    segment->state = *scored ? Segment::State::kDone : Segment::State::kWaiting;
    changed_.NotifyAll();
    if (*scored) Drain();
    // The last worker stays, and then waits for room.
    if (!*scored && workers_left_ > 1) {
      --workers_left_;
      return;
    }
  }
}

SegmentRunner::Segment* SegmentRunner::Claim() {
  const MutexLock lock(mutex_);
  while (failure_.ok()) {
    const auto next = std::ranges::find(segments_, Segment::State::kWaiting, &Segment::state);
    if (next == segments_.end()) break;
    if (next - segments_.begin() < kLookAhead * workers_) {
      next->state = Segment::State::kRunning;
      return &*next;
    }
    changed_.Wait(mutex_);
  }
  --workers_left_;
  return nullptr;
}

absl::StatusOr<bool> SegmentRunner::ScoreSegment(Segment& segment,
                                                 std::unique_ptr<FileSession> session) {
  absl::Status loss;
  int64_t last_first = -1;
  for (int attempts = 0;; session.reset()) {
    int64_t first = 0;
    bool is_alone = false;
    {
      const MutexLock lock(mutex_);
      first = std::ranges::min(segment.awaited);
      is_alone = workers_left_ == 1;
    }
    // The frame before may be a rendition's last, so this one need not exist.
    if (!loss.ok()) first = std::max<int64_t>(first - 1, 0);
    const int64_t clip_frame = pairing_.request.first_frame + first;
    attempts = std::exchange(last_first, first) == first ? attempts + 1 : 0;
    if (attempts == kMostAttemptsWithoutProgress)
      return Within(absl::StrCat("frame ", clip_frame, " failed in ", attempts, " sessions"), loss);
    if (!loss.ok())
      output_.on_notice(
          absl::StrCat("lost a session: ", loss.message(), "; going on from frame ", clip_frame));
    if (session == nullptr) {
      const bool may_wait = is_alone || !loss.ok();
      absl::StatusOr<std::unique_ptr<FileSession>> opened = OpenSession(segment, first, may_wait);
      if (!opened.ok() && !may_wait) return false;
      VMAFD_ASSIGN_OR_RETURN(session, std::move(opened));
    }
    loss = RunSession(*session, segment);
    if (loss.ok()) return true;
    if (!CanResumeAfter(loss)) return loss;
  }
}

absl::StatusOr<std::unique_ptr<FileSession>> SegmentRunner::OpenSession(const Segment& segment,
                                                                        int64_t first,
                                                                        bool may_wait) {
  return FileSession::Open(
      client_, job_, pairing_, stop_,
      {std::max<int64_t>(first - acceptance_.context_before, 0), first, &acceptance_, may_wait,
       keeping_ == Keeping::kNo ? std::nullopt : std::optional(FrameLimitOf(segment.end))});
}

absl::Status SegmentRunner::RunSession(FileSession& session, Segment& segment) {
  const bool is_last = segment.end == INT64_MAX;
  const std::stop_callback on_failure(failed_.get_token(), [&] { session.Cancel(Interrupted()); });
  VMAFD_ASSIGN_OR_RETURN(
      const std::vector<InputOutcome> fed,
      session.Score(
          {.end = segment.end,
           .frame_limit = FrameLimitOf(segment.end),
           .limit_is_exact = !is_last,
           .record_pictures = output_.record_pictures,
           .decoding_threads =
               workers_ > 1 || job_.scorer.threads > 0 || job_.scorer.jobs_side_by_side > 1
                   ? std::clamp(Cores(job_.scorer) / workers_, 1, kMostLocalWorkers)
                   : 0,
           .identity = output_.identity,
           .on_yield = std::bind_front(&SegmentRunner::Add, this, std::ref(segment)),
           .take_news = output_.take_news}));
  const MutexLock lock(mutex_);
  // An input that has ended because of a stop has not reached the segment's end.
  if (!can_end_early_ && CanReopenAll(pairing_) && stop_.stop_requested()) return Interrupted();
  for (size_t i = 0; i < fed.size(); ++i) {
    InputOutcome& all = outcomes_[i];
    // A run from the start scores every frame up to there, whichever segment came first.
    if (!is_last && !fed[i].cut_short.ok())
      return Within(pairing_.inputs[i].name(), IndexIsUntrue());
    if (is_last)
      all = {fed[i].frames, fed[i].cut_short, fed[i].fits_10_bits, all.faults, all.fallback};
    if (all.faults.empty()) all.faults = fed[i].faults;
    if (all.fallback.empty()) all.fallback = fed[i].fallback;
  }
  return absl::OkStatus();
}

bool SegmentRunner::CanResumeAfter(const absl::Status& failure) const {
  const bool is_the_inputs_fault =
      absl::IsInvalidArgument(failure) || absl::IsDataLoss(failure) || absl::IsAborted(failure);
  return client_.is_fleet() && AnySendsPackets(pairing_) && !is_the_inputs_fault &&
         !absl::IsPermissionDenied(failure) && !failed_.stop_requested();
}

void SegmentRunner::Add(Segment& segment, Yield yield) {
  const MutexLock lock(mutex_);
  // After a stop, a segment's last scores may be those of a clip that ends there.
  if (!can_end_early_ && stop_.stop_requested() && yield.scores) return;
  if (yield.scores)
    segment.awaited[yield.scores->rendition] =
        yield.scores->frame - pairing_.request.first_frame + 1;
  segment.yields.push_back(std::move(yield));
  Drain();
}

void SegmentRunner::Drain() {
  if (std::exchange(draining_, true)) return;
  while (!segments_.empty()) {
    Segment& front = segments_.front();
    if (!front.yields.empty()) {
      Yield yield = std::move(front.yields.front());
      front.yields.pop_front();
      const MutexUnlock unlock(mutex_);
      output_.on_yield(std::move(yield));
    } else if (front.state == Segment::State::kDone) {
      segments_.pop_front();
      changed_.NotifyAll();
    } else {
      break;
    }
  }
  draining_ = false;
}

void SegmentRunner::Fail(const absl::Status& cause) {
  {
    const MutexLock lock(mutex_);
    failure_.Update(cause);
    changed_.NotifyAll();
  }
  failed_.request_stop();
}

}  // namespace vmafd
