#include "client/job/alignment_monitor.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace vmafd {
namespace {

constexpr int kMostWarnings = 5;

// `first_frame` is the session's, in the clip.
Remark DescribeSlip(const Input& input, int64_t first_frame, const Slip& slip) {
  const std::string lead = absl::StrCat("alignment: from frame ", first_frame + slip.frame, " on, ",
                                        input.name(), " seems to be ");
  if (slip.offset == 0) return {warning::kAlignment, lead + "in step again"};
  const std::string remedy =
      slip.is_from_the_start && first_frame == 0
          ? absl::StrCat("--offset ", input.options.offset + slip.offset, " after it lines them up")
          : (slip.offset > 0 ? "was a frame repeated?" : "was a frame dropped?");
  return {warning::kAlignment, absl::StrCat(lead, DescribeOffset(slip.offset), "; ", remedy)};
}

}  // namespace

AlignmentMonitor::AlignmentMonitor(const Pairing& pairing, const FrameRecords& records)
    : pairing_(pairing), records_(records) {
  for (size_t i = 1; i < pairing.inputs.size(); ++i)
    renditions_.push_back({TurnCheck(pairing.inputs[0], pairing.inputs[i])});
}

std::vector<AlignmentMonitor::Warning> AlignmentMonitor::CheckBelow(int64_t end) {
  std::vector<Warning> warnings;
  for (; next_frame_ < end; ++next_frame_) {
    for (int r = 0; r < std::ssize(renditions_); ++r) {
      if (std::optional<Warning> warning = Check(r, next_frame_))
        warnings.push_back(*std::move(warning));
    }
  }
  return warnings;
}

std::optional<AlignmentMonitor::Warning> AlignmentMonitor::Check(int rendition, int64_t frame) {
  const std::optional<FrameRecord> reference = records_.Find(0, frame);
  const std::optional<FrameRecord> distorted = records_.Find(rendition + 1, frame);
  Rendition& state = renditions_[rendition];
  if (!reference || !distorted || reference->thumbnail == nullptr ||
      distorted->thumbnail == nullptr || state.warnings == kMostWarnings)
    return std::nullopt;
  if (!state.turns.has_seen_enough()) {
    state.turns.Add(*reference->thumbnail, *distorted->thumbnail);
    if (state.turns.has_seen_enough() && state.turns.Verdict()) {
      state.warnings = kMostWarnings;
      return Warning{rendition, *state.turns.Verdict()};
    }
  }
  const Input& input = pairing_.inputs[rendition + 1];
  // At a lower rate frames are repeated, and so match earlier reference frames by design.
  if (input.paired_by_time && *input.frame_rate() < 0.999 * *pairing_.inputs[0].frame_rate())
    return std::nullopt;
  // Only the calling thread forgets records, so the thumbnails outlive the copies of their records.
  std::optional<Slip> slip = state.near.Add(frame, *distorted->thumbnail, [&](int k) {
    return records_.Find(0, frame + k).value_or(FrameRecord()).thumbnail.get();
  });
  if (slip) ++state.warnings;
  if (const std::optional<Slip> far =
          state.far.Add(frame, *reference->thumbnail, *distorted->thumbnail)) {
    slip = far;
    // Nothing follows the pair from there.
    state.warnings = kMostWarnings;
  }
  if (!slip) return std::nullopt;
  return Warning{rendition, DescribeSlip(input, pairing_.request.first_frame, *slip), slip};
}

std::vector<AlignmentMonitor::Warning> AlignmentMonitor::Conclude() {
  std::vector<Warning> warnings;
  for (int r = 0; r < std::ssize(renditions_); ++r) {
    const Rendition& state = renditions_[r];
    const Input& input = pairing_.inputs[r + 1];
    if (state.warnings > 0) continue;
    if (std::optional<Remark> turned = state.turns.Verdict()) {
      warnings.push_back({r, *std::move(turned)});
    } else if (state.far.has_mostly_failed_to_match() && ShapesAgree(pairing_.inputs[0], input)) {
      const char* remedy =
          next_frame_ > 1
              ? "; if it starts elsewhere in the clip, --find_offset N searches N frames each way"
              : "";
      warnings.push_back(
          {r,
           {warning::kAlignment,
            absl::StrCat("alignment: ", input.name(),
                         " mostly shows other pictures than the reference", remedy)}});
    }
  }
  return warnings;
}

}  // namespace vmafd
