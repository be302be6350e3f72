// Scores a job's clip as segments, several at a time, each with readers and a session of its own.
// What they yield comes out in the clip's order, and has the bits of one session. A segment whose
// daemon is lost is read again from its first frame without scores.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "client/job/file_session.h"

namespace vmafd {

// Call Open() and then Run(). The constructor's arguments must outlive it.
class SegmentRunner {
 public:
  struct Output {
    // Calls come one at a time.
    std::function<void(Yield)> on_yield;
    std::function<void(std::string_view)> on_notice;
    // See FileSession::Run.
    const FrameRecords* identity;
    bool record_pictures;
    std::function<std::vector<AlignmentNews>()> take_news;
  };

  // `stop` is the source of the inputs' tokens.
  SegmentRunner(Client& client, const DecodingOffer& offer, const JobOptions& job, Pairing& pairing,
                std::stop_source& stop)
      : client_(client), offer_(offer), job_(job), pairing_(pairing), stop_(stop) {}

  // Opens the first session. `first` is the acceptance of an earlier try at the job, or null.
  absl::StatusOr<Acceptance> Open(const Acceptance* first);
  // After a stop it gives CANCELLED, unless the inputs could end as if the clip did.
  absl::StatusOr<std::vector<InputOutcome>> Run(Output output);
  // Cancels every session. Any thread may call this.
  void Cancel() { failed_.request_stop(); }

 private:
  // Frames count from the job's first.
  struct Segment {
    // INT64_MAX for the last.
    int64_t end;
    // For each rendition, the frame after its latest scores.
    std::vector<int64_t> awaited;
    std::deque<Yield> yields;
    enum class State : uint8_t { kWaiting, kRunning, kDone } state = State::kWaiting;
  };

  // A daemon is told which frames to keep as a session opens, but the cuts follow from the first
  // session's acceptance. So a short clip is not cut, and a long one's first session is not used.
  enum class Keeping : uint8_t { kNo, kInOneSession, kInEachSegment };

  Keeping ChooseKeeping() const;
  // How many segments should run at a time.
  int WantedWorkers() const;
  std::vector<int64_t> Cuts(int workers) const;
  void Work(Segment* segment, std::unique_ptr<FileSession> session);
  // Waits for a segment to run. Null if this worker is to end.
  Segment* Claim();
  // Returns false, with the segment as it was, if there is no room for a session beside the
  // others'.
  absl::StatusOr<bool> ScoreSegment(Segment& segment, std::unique_ptr<FileSession> session);
  absl::StatusOr<std::unique_ptr<FileSession>> OpenSession(const Segment& segment, int64_t first,
                                                           bool may_wait);
  // For FileSession::Run, of the segment with that end.
  int64_t FrameLimitOf(int64_t end) const;
  absl::Status RunSession(FileSession& session, Segment& segment);
  bool CanResumeAfter(const absl::Status& failure) const;
  void Add(Segment& segment, Yield yield);
  // Passes on whatever is next in order, unless another thread is doing so.
  void Drain() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Fail(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_);

  Client& client_;
  const DecodingOffer& offer_;
  const JobOptions& job_;
  Pairing& pairing_;
  std::stop_source& stop_;
  // Constant once the workers run.
  Keeping keeping_ = Keeping::kNo;
  Acceptance acceptance_;
  Output output_{};
  int workers_ = 1;
  bool can_end_early_ = true;
  std::unique_ptr<FileSession> first_session_;
  // Requested with the first failure or a stop. It cancels every session.
  std::stop_source failed_;

  // It also guards the segments' fields, but for `end`.
  Mutex mutex_;
  CondVar changed_;
  // Those that have yet to be passed on whole.
  std::deque<Segment> segments_ ABSL_GUARDED_BY(mutex_);
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  int workers_left_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  std::vector<InputOutcome> outcomes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
