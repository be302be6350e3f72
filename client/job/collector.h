// Builds each rendition's result from the scores as they come, and keeps the job's observer
// informed.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/job/alignment_monitor.h"
#include "client/job/change_monitor.h"
#include "client/job/damage_list.h"
#include "client/job/feeder.h"
#include "client/job/frame_records.h"
#include "client/job/observer.h"
#include "client/job/pairing.h"
#include "client/job/result.h"
#include "engine/scores/pooling.h"

namespace vmafd {

// Call Start(), AddRecords() and Add() for each frame, Finish() and TakeResults(). Those with a
// status return the observer's first failure, if there has been one. After a new start of the
// scoring, records and scores may come again, and are dropped. Not thread-safe. The constructor's
// arguments must outlive the object.
class Collector {
 public:
  Collector(const ResultOptions& keep, const Pairing& pairing, const Acceptance& acceptance,
            JobObserver& observer);

  // Passes on the remarks that are known before scoring. Fails if `keep` names an unknown score.
  absl::Status Start();
  // Frames count from the job's first. The records of a frame come before its scores. With these,
  // every input's records below `end` have come.
  absl::Status AddRecords(std::vector<PlacedRecord> records, int64_t end);
  // Which renditions have not yet differed from the reference. Any thread may read that.
  const FrameRecords& records() const { return records_; }
  absl::Status Add(const FrameScores& scores);
  // What has been found of the alignment since the last call.
  std::vector<AlignmentNews> TakeNews() { return std::exchange(news_, {}); }
  // One more than the latest frame that has scores.
  int64_t frames_done() const { return frames_done_; }
  // What is known of the inputs if the scoring has ended before they did.
  std::vector<InputOutcome> OutcomesSoFar() const;
  // `early_end` is why the scoring has ended before the inputs did, and Cancelled after a stop.
  // Fails with any other such cause, or if a rendition's scores stop where an input is cut short.
  // The results stand even so.
  absl::Status Finish(std::vector<InputOutcome> fed, absl::Status early_end);
  // Adds what the records have shown of an input.
  void Complete(int input, InputResult& result) const;
  std::vector<RenditionResult> TakeResults() { return std::move(results_); }

 private:
  absl::Status ChooseColumns(int rendition);
  void KeepIfAmongWorst(const FrameScores& scores, const SourceFrame& reference);
  // Frames count from the session's first.
  SourceFrame SourceOf(int input, int64_t frame) const;
  void CheckAlignmentBelow(int64_t end);
  void CheckChangesBelow(int64_t end);
  void Tell(int rendition, const Remarks& remarks);
  void NoteOnce(const std::string& text);

  const ResultOptions& keep_;
  const Pairing& pairing_;
  const Acceptance& acceptance_;
  FrameRecords records_;
  JobObserver& observer_;
  absl::Status observer_status_;
  AlignmentMonitor alignment_;
  std::vector<AlignmentNews> news_;
  ChangeMonitor changes_;
  std::vector<RenditionResult> results_;
  std::set<std::string> notes_sent_;
  int64_t frames_done_ = 0;
  // For each rendition, and then for each input.
  std::vector<Pooler> poolers_;
  std::vector<int64_t> next_score_;
  std::vector<int64_t> next_record_;
  std::vector<DamageList> damage_;
  // Of the frames whose scores may still come.
  std::vector<std::map<int64_t, SourceFrame>> sources_;
};

}  // namespace vmafd
