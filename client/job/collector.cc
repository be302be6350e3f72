#include "client/job/collector.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/job/warnings.h"
#include "engine/scores/columns.h"

namespace vmafd {

Collector::Collector(const ResultOptions& keep, const Pairing& pairing,
                     const Acceptance& acceptance, JobObserver& observer)
    : keep_(keep),
      pairing_(pairing),
      acceptance_(acceptance),
      records_(pairing.inputs.size()),
      observer_(observer),
      alignment_(pairing, records_),
      changes_(pairing),
      results_(pairing.remarks.size()),
      poolers_(acceptance.renditions.begin(), acceptance.renditions.end()),
      next_score_(results_.size()),
      next_record_(pairing.inputs.size()),
      damage_(pairing.inputs.size()),
      sources_(pairing.inputs.size()) {}

absl::Status Collector::Start() {
  for (int r = 0; r < std::ssize(results_); ++r) VMAFD_RETURN_IF_ERROR(ChooseColumns(r));
  observer_status_ = observer_.OnAccepted(acceptance_);
  for (int r = 0; r < std::ssize(results_); ++r) {
    const Remarks& known = pairing_.remarks[r];
    Tell(r, {.notes = known.notes, .conversions = known.conversions});
    for (const std::string& text : acceptance_.renditions[r].conversions) {
      results_[r].remarks.conversions.push_back({conversion::kFormatMatched, text});
      NoteOnce(absl::StrCat("for ", pairing_.inputs[r + 1].name(), ", converting ", text));
    }
    for (const std::string& text : acceptance_.warnings) Tell(r, {{{warning::kMetricSetup, text}}});
    Tell(r, {known.warnings});
    const size_t bytes = acceptance_.inputs[0].frame_bytes;
    if (bytes > 0 && bytes == acceptance_.inputs[r + 1].frame_bytes &&
        pairing_.inputs[0].format == pairing_.inputs[r + 1].format)
      records_.WatchForIdentity(r);
  }
  return observer_status_;
}

absl::Status Collector::ChooseColumns(int rendition) {
  const std::vector<std::string>& columns = acceptance_.renditions[rendition].columns;
  RenditionResult& result = results_[rendition];
  result.main_columns = MainColumns(pairing_.request, columns);
  result.ranking_column = keep_.worst_by.empty()
                              ? result.main_columns[0]
                              : std::ranges::find(columns, keep_.worst_by) - columns.begin();
  if (result.ranking_column < columns.size()) return absl::OkStatus();
  return Invalid("--worst_by: there is no score ", Quoted(keep_.worst_by),
                 "; there are: ", absl::StrJoin(columns, ", "));
}

absl::Status Collector::AddRecords(std::vector<PlacedRecord> records, int64_t end) {
  const Request& request = pairing_.request;
  for (auto& [input, frame, record] : records) {
    if (frame < next_record_[input]) continue;
    next_record_[input] = frame + 1;
    if (record.source.damaged) damage_[input].Add(record.source.index);
    if (!record.warnings.empty()) Tell(input - 1, {record.warnings});
    changes_.Add(input, frame, record.source);
    if ((request.first_frame + frame) % request.subsample == 0)
      sources_[input][frame] = std::move(record.source);
    records_.Add(input, frame, {{}, std::move(record.thumbnail), record.digest});
  }
  CheckChangesBelow(end);
  CheckAlignmentBelow(std::min(end, next_record_[0]) - 1 - SlipDetector::kReach);
  records_.Forget(alignment_.first_needed());
  return observer_status_;
}

absl::Status Collector::Add(const FrameScores& scores) {
  const int64_t frame = scores.frame - pairing_.request.first_frame;
  if (frame < next_score_[scores.rendition]) return absl::OkStatus();
  next_score_[scores.rendition] = frame + 1;
  poolers_[scores.rendition].Add(scores);
  if (frame >= frames_done_) {
    frames_done_ = frame + 1;
    observer_.OnProgress(frames_done_);
  }
  // Another rendition's scores may be up to `lag` frames behind.
  for (auto& sources : sources_)
    sources.erase(sources.begin(), sources.lower_bound(frame - acceptance_.lag));
  // Subsampling has skipped the frame.
  if (scores.values.empty()) return absl::OkStatus();
  const SourceFrame reference = SourceOf(0, frame);
  if (keep_.frames) {
    results_[scores.rendition].frames.emplace_back(scores).maps.clear();
    results_[scores.rendition].times.push_back(reference.time.value_or(NAN));
  }
  if (keep_.worst > 0) KeepIfAmongWorst(scores, reference);
  observer_status_.Update(observer_.OnFrame(scores, reference.time));
  return observer_status_;
}

void Collector::KeepIfAmongWorst(const FrameScores& scores, const SourceFrame& reference) {
  RenditionResult& result = results_[scores.rendition];
  const std::string& name = acceptance_.renditions[scores.rendition].columns[result.ranking_column];
  const double value = scores.values[result.ranking_column];
  const auto place =
      std::ranges::upper_bound(result.worst, Merit(name, value), {},
                               [&](const WorstFrame& known) { return Merit(name, known.value); });
  if (place - result.worst.begin() == keep_.worst) return;
  const int64_t frame = scores.frame - pairing_.request.first_frame;
  result.worst.insert(place,
                      {scores.frame, value, reference, SourceOf(scores.rendition + 1, frame)});
  if (std::ssize(result.worst) > keep_.worst) result.worst.pop_back();
}

SourceFrame Collector::SourceOf(int input, int64_t frame) const {
  const auto found = sources_[input].find(frame);
  return found != sources_[input].end() ? found->second : SourceFrame();
}

void Collector::CheckAlignmentBelow(int64_t end) {
  for (const AlignmentMonitor::Warning& warning : alignment_.CheckBelow(end)) {
    Tell(warning.rendition, {{warning.remark}});
    if (warning.slip) news_.push_back({warning.rendition, warning.slip->offset != 0, true});
  }
}

void Collector::CheckChangesBelow(int64_t end) {
  if (!changes_.has_news()) return;
  const std::vector<Remarks> remarks = changes_.CheckBelow(end);
  for (int r = 0; r < std::ssize(remarks); ++r) Tell(r, remarks[r]);
}

std::vector<InputOutcome> Collector::OutcomesSoFar() const {
  std::vector<InputOutcome> outcomes(next_record_.size());
  for (size_t input = 0; input < outcomes.size(); ++input)
    outcomes[input].frames = next_record_[input];
  return outcomes;
}

absl::Status Collector::Finish(std::vector<InputOutcome> fed, absl::Status early_end) {
  // A failure of the observer has stopped the readers too.
  if (!observer_status_.ok()) early_end.Update(absl::CancelledError());
  const bool interrupted = absl::IsCancelled(early_end);
  CheckChangesBelow(frames_done_);
  CheckAlignmentBelow(next_record_[0]);
  for (const AlignmentMonitor::Warning& warning : alignment_.Conclude())
    Tell(warning.rendition, {{warning.remark}});
  for (size_t input = 0; input < fed.size(); ++input)
    fed[input].damaged_frames = damage_[input].ToString();
  absl::Status status = interrupted ? absl::OkStatus() : early_end;
  for (int r = 0; r < std::ssize(results_); ++r) {
    RenditionResult& result = results_[r];
    result.summary = poolers_[r].Summarise();
    Remarks remarks;
    const absl::Status cut_short = WarnAfterScoring(pairing_, r, acceptance_.renditions[r].columns,
                                                    fed, !early_end.ok(), remarks.warnings);
    const absl::Status& why = early_end.ok() ? cut_short : early_end;
    result.complete = why.ok();
    if (early_end.ok()) result.cut_short = cut_short;
    if (records_.identical(r)) {
      const bool all_planes =
          acceptance_.inputs[0].frame_bytes == pairing_.inputs[0].format.frame_bytes();
      remarks.notes.push_back(
          {note::kIdentical,
           absl::StrCat("the frames of ", pairing_.inputs[r + 1].name(),
                        " are identical to the reference's",
                        all_planes ? "" : " in luma, which is all that is scored")});
    }
    Tell(r, remarks);
    // The observer hears of it as the result's being incomplete.
    if (!result.complete) result.remarks.warnings.push_back(Incomplete(why));
    observer_status_.Update(observer_.OnRenditionEnd(r, result));
    status.Update(cut_short);
  }
  status.Update(observer_status_);
  return status;
}

void Collector::Complete(int input, InputResult& result) const {
  result.changes = changes_.changes_of(input);
  result.damaged_frames = damage_[input].ToString();
}

void Collector::Tell(int rendition, const Remarks& remarks) {
  Remarks& all = results_[rendition].remarks;
  for (const Remark& remark : remarks.notes) NoteOnce(all.notes.emplace_back(remark).text);
  for (const Remark& remark : remarks.conversions)
    NoteOnce(all.conversions.emplace_back(remark).text);
  for (const Remark& remark : remarks.warnings)
    observer_status_.Update(observer_.OnWarning(rendition, all.warnings.emplace_back(remark)));
}

void Collector::NoteOnce(const std::string& text) {
  if (notes_sent_.insert(text).second) observer_.OnNote(text);
}

}  // namespace vmafd
