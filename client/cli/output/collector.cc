#include "client/cli/output/collector.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/output/terminal.h"

namespace vmafd {
namespace {

constexpr int kMostSlipsTold = 5;

bool HigherIsWorse(const std::string& column) {
  return std::ranges::any_of(std::array{"cambi", "speed_", "mse_", "aim", "integer_aim"},
                             [&](const char* start) { return column.starts_with(start); });
}

}  // namespace

Collector::Collector(const CommandLine& command, const Pairing& pairing,
                     const Acceptance& acceptance, FrameNotes& notes)
    : command_(command),
      pairing_(pairing),
      acceptance_(acceptance),
      notes_(notes),
      lines_(command, acceptance),
      results_(pairing.remarks.size()),
      comparisons_(results_.size()) {}

absl::Status Collector::Start() {
  for (int r = 0; r < std::ssize(results_); ++r) {
    const RenditionTerms& terms = acceptance_.renditions[r];
    VMAFD_RETURN_IF_ERROR(ChooseColumns(terms, results_[r]));
    const Remarks& known = pairing_.remarks[r];
    Remarks& remarks = results_[r].remarks = {{}, known.notes, known.conversions};
    for (const std::string& text : known.notes) Note(text);
    for (const std::string& text : known.conversions) Note(text);
    for (const std::string& text : terms.conversions)
      Note(absl::StrCat("for ", pairing_.inputs[r + 1].name(), ", converting ",
                        remarks.conversions.emplace_back(text)));
    for (const auto* warnings : {&acceptance_.warnings, &known.warnings}) {
      for (const std::string& text : *warnings) Warn(r, text);
    }
    const size_t bytes = acceptance_.inputs[0].frame_bytes;
    if (bytes > 0 && bytes == acceptance_.inputs[r + 1].frame_bytes &&
        pairing_.inputs[0].format == pairing_.inputs[r + 1].format)
      notes_.WatchForIdentity(r);
  }
  return lines_.status();
}

absl::Status Collector::ChooseColumns(const RenditionTerms& terms, RenditionResult& result) const {
  const Request& request = pairing_.request;
  for (size_t i = 0; i < terms.columns.size(); ++i) {
    const auto is_of = [&](const ModelRequest& model) {
      return terms.columns[i] == model.name ||
             std::ranges::any_of(kConfidenceSuffixes, [&](const char* suffix) {
               return terms.columns[i] == model.name + suffix;
             });
    };
    if (request.no_prediction || request.models.empty() ||
        std::ranges::any_of(request.models, is_of))
      result.headline.push_back(i);
  }
  const std::string& wanted = command_.reporting.worst_by;
  result.ranking = wanted.empty()
                       ? result.headline[0]
                       : std::ranges::find(terms.columns, wanted) - terms.columns.begin();
  if (result.ranking == terms.columns.size())
    return Invalid("--worst_by: there is no score ", Quoted(wanted),
                   "; there are: ", absl::StrJoin(terms.columns, ", "));
  // The features that were asked for by name follow.
  for (size_t i = 0; i < terms.columns.size(); ++i) {
    const auto is_of = [&](const FeatureRequest& feature) {
      return terms.columns[i].starts_with(feature.name);
    };
    if (std::ranges::count(result.headline, i) == 0 && std::ranges::any_of(request.features, is_of))
      result.headline.push_back(i);
  }
  return absl::OkStatus();
}

absl::Status Collector::Add(const FrameScores& scores) {
  const int64_t frame = scores.frame - pairing_.request.first_frame;
  progress_ = std::max<int64_t>(progress_, frame + 1);
  CompareUpTo(frame - SlipDetector::kReach);
  notes_.Forget(compared_ - SlipDetector::kReach, frame - acceptance_.lag);
  if (scores.values.empty()) return absl::OkStatus();
  const FrameNote reference = notes_.Find(0, frame).value_or(FrameNote());
  const Reporting& reporting = command_.reporting;
  if (!command_.outputs.empty() || !reporting.html.empty() || reporting.prints_statistics) {
    results_[scores.rendition].frames.push_back(scores);
    results_[scores.rendition].times.push_back(reference.time.value_or(NAN));
  }
  if (reporting.worst > 0) Rank(scores, reference);
  lines_.OnFrame(scores, reference.time.value_or(NAN));
  return lines_.status();
}

void Collector::Rank(const FrameScores& scores, const FrameNote& reference) {
  RenditionResult& result = results_[scores.rendition];
  const double sign =
      HigherIsWorse(acceptance_.renditions[scores.rendition].columns[result.ranking]) ? -1 : 1;
  // An undefined score is the worst of all.
  const auto merit = [sign](double value) { return std::isnan(value) ? -INFINITY : sign * value; };
  const double value = scores.values[result.ranking];
  const auto place = std::ranges::upper_bound(
      result.worst, merit(value), {}, [&](const WorstFrame& known) { return merit(known.value); });
  if (place - result.worst.begin() == command_.reporting.worst) return;
  result.worst.insert(
      place, {scores.frame, value, reference,
              notes_.Find(scores.rendition + 1, scores.frame - pairing_.request.first_frame)
                  .value_or(FrameNote())});
  if (std::ssize(result.worst) > command_.reporting.worst) result.worst.pop_back();
}

void Collector::CompareUpTo(int64_t end) {
  for (; compared_ < end; ++compared_) {
    for (int r = 0; r < std::ssize(results_); ++r) Compare(r, compared_);
  }
}

void Collector::Compare(int rendition, int64_t frame) {
  const std::optional<FrameNote> reference = notes_.Find(0, frame);
  const std::optional<FrameNote> distorted = notes_.Find(rendition + 1, frame);
  if (!reference || !distorted) return;
  Comparison& comparison = comparisons_[rendition];
  const Input& input = pairing_.inputs[rendition + 1];
  // A frame that is held matches an earlier one by design.
  const bool holds =
      input.paired_by_time && *input.frame_rate() < 0.999 * *pairing_.inputs[0].frame_rate();
  if (distorted->thumbnail == nullptr || holds || comparison.slips_told == kMostSlipsTold) return;
  // Only this thread forgets notes, so their thumbnails last.
  const auto slip = comparison.slips.Add(frame, *distorted->thumbnail, [&](int k) {
    return notes_.Find(0, frame + k).value_or(FrameNote()).thumbnail.get();
  });
  if (!slip) return;
  ++comparison.slips_told;
  const int64_t start = pairing_.request.first_frame + slip->frame;
  const int64_t offset = input.argument.offset + slip->offset;
  const std::string state = slip->offset == 0
                                ? "in step again"
                                : absl::StrCat(std::abs(slip->offset),
                                               std::abs(slip->offset) == 1 ? " frame " : " frames ",
                                               slip->offset > 0 ? "late" : "early");
  const std::string remedy =
      slip->offset == 0
          ? ""
          : (start <= std::abs(slip->offset)
                 ? absl::StrCat("; --offset ", offset, " after it lines them up")
                 : (slip->offset > 0 ? "; was a frame repeated?" : "; was a frame dropped?"));
  Warn(rendition, absl::StrCat("alignment: from frame ", start, " on, ", input.name(),
                               " seems to be ", state, remedy));
}

absl::Status Collector::Finish(const FedResult& fed, bool interrupted) {
  // A failure of the lines stops the readers too.
  interrupted |= !lines_.status().ok();
  CompareUpTo(fed.inputs[0].frames);
  absl::Status status;
  for (int r = 0; r < std::ssize(results_); ++r) {
    RenditionResult& result = results_[r];
    result.summary = fed.summary.renditions[r];
    std::vector<std::string> warnings;
    const absl::Status verdict = Review(pairing_, r, fed.inputs, interrupted, warnings);
    for (const std::string& text : warnings) Warn(r, text);
    result.complete = verdict.ok() && !interrupted;
    if (!result.complete)
      result.remarks.warnings.push_back(absl::StrCat(
          "incomplete: ", interrupted ? "the run was interrupted" : verdict.message()));
    if (notes_.identical(r)) {
      const bool whole =
          acceptance_.inputs[0].frame_bytes == pairing_.inputs[0].format.frame_bytes();
      Note(result.remarks.notes.emplace_back(absl::StrCat(
          "the frames of ", pairing_.inputs[r + 1].name(), " are identical to the reference's",
          whole ? "" : " in luma, which is all that is scored")));
    }
    lines_.OnEnd(r, result);
    status.Update(verdict);
  }
  status.Update(lines_.status());
  return status;
}

void Collector::Warn(int rendition, const std::string& text) {
  results_[rendition].remarks.warnings.push_back(text);
  lines_.OnWarning(rendition, text);
  if (told_.insert(text).second) Tell("warning: " + text);
}

void Collector::Note(const std::string& text) {
  if (told_.insert(text).second && !command_.quiet) Tell(text);
}

}  // namespace vmafd
