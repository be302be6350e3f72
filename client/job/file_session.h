// One session over a job's inputs, from some frame on.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "client/client.h"
#include "client/job/feeder.h"
#include "client/job/pairing.h"

namespace vmafd {

// What a session yields, in order. The records' frames count from the job's first.
struct Yield {
  std::vector<PlacedRecord> records;
  // Every input's records of the frames below this have now been yielded.
  int64_t records_end = 0;
  std::optional<FrameScores> scores;
};

// Frames count from the job's first. Not thread-safe.
class FileSession {
 public:
  struct Start {
    // The first frame that is sent, and the first that is reported.
    int64_t sent = 0;
    int64_t reported = 0;
    // That of the job's first session, unless this is it.
    const Acceptance* first = nullptr;
    bool may_wait = true;
    // If set, the daemon is asked to keep the reference, and this must be the Run's `frame_limit`.
    std::optional<int64_t> kept_limit;
  };
  struct Run {
    // Scores from `end` on are dropped.
    int64_t end = INT64_MAX;
    // As in FeedOptions, but counted from the job's first frame too.
    int64_t frame_limit = 0;
    bool limit_is_exact = false;
    // Whether the records of frames that get scores have their pictures.
    bool record_pictures = false;
    // The threads of each decoder in this process, or 0 for as many as suit it.
    int decoding_threads = 0;
    // Says which renditions may still be identical to the reference.
    const FrameRecords* identity = nullptr;
    std::function<void(Yield)> on_yield;
    // What the yields so far have shown, and it has not yet given.
    std::function<std::vector<AlignmentNews>()> take_news;
  };

  // It reads files anew, and takes the pairing's own inputs only if some cannot be, or none is
  // compressed. `stop` is the source of their tokens. All arguments outlive the session.
  static absl::StatusOr<std::unique_ptr<FileSession>> Open(Client& client, const JobOptions& job,
                                                           Pairing& pairing, std::stop_source& stop,
                                                           const Start& start);

  const Acceptance& acceptance() const { return stream_->acceptance(); }
  // Fails if its scores may not be joined with those of an earlier session. `first` may be null.
  absl::Status CheckSameScoresAs(const Acceptance* first) const;
  // Any thread may call this.
  void Cancel(const absl::Status& cause) { stream_->Cancel(cause); }
  // Returns when the session has ended. The outcomes count frames from the job's first.
  absl::StatusOr<std::vector<InputOutcome>> Score(Run run);

 private:
  FileSession(const Pairing& pairing, std::stop_source& job_stop, int64_t sent)
      : first_frame_(pairing.request.first_frame),
        subsample_(pairing.request.subsample),
        sent_(sent),
        job_stop_(job_stop),
        records_(pairing.inputs.size()) {}

  void OnScores(const FrameScores& scores);
  void OnRecorded(int64_t session_frame);
  void YieldRecordsBelow(int64_t end, std::optional<FrameScores> scores = std::nullopt);

  const int64_t first_frame_;
  const int subsample_;
  const int64_t sent_;
  std::stop_source& job_stop_;
  std::stop_source own_stop_;
  std::vector<Input> reopened_;
  std::span<Input> inputs_;
  std::unique_ptr<ReferenceHashes> hashes_;
  FrameRecords records_;
  Run run_;
  // Keeps the yields of several threads in order.
  Mutex yield_mutex_;
  // Declared last, so that its calls end before the rest goes.
  std::unique_ptr<ScoreStream> stream_;
};

}  // namespace vmafd
