#include "client/job/alignment_monitor.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"

namespace vmafd {
namespace {

constexpr int kMostWarnings = 5;

// `start` is the slip's frame in the clip.
std::string DescribeSlip(const Input& input, int64_t start, int offset) {
  const std::string lead =
      absl::StrCat("alignment: from frame ", start, " on, ", input.name(), " seems to be ");
  if (offset == 0) return lead + "in step again";
  const std::string remedy =
      start <= std::abs(offset)
          ? absl::StrCat("--offset ", input.options.offset + offset, " after it lines them up")
          : (offset > 0 ? "was a frame repeated?" : "was a frame dropped?");
  return absl::StrCat(lead, DescribeOffset(offset), "; ", remedy);
}

}  // namespace

AlignmentMonitor::AlignmentMonitor(const Pairing& pairing, const FrameRecords& records)
    : pairing_(pairing), records_(records), renditions_(pairing.inputs.size() - 1) {}

std::vector<AlignmentMonitor::Warning> AlignmentMonitor::CheckBelow(int64_t end) {
  std::vector<Warning> warnings;
  for (; next_frame_ < end; ++next_frame_) {
    for (int r = 0; r < std::ssize(renditions_); ++r) {
      if (std::optional<std::string> text = Check(r, next_frame_))
        warnings.push_back({r, *std::move(text)});
    }
  }
  return warnings;
}

std::optional<std::string> AlignmentMonitor::Check(int rendition, int64_t frame) {
  const std::optional<FrameRecord> reference = records_.Find(0, frame);
  const std::optional<FrameRecord> distorted = records_.Find(rendition + 1, frame);
  if (!reference || !distorted || distorted->thumbnail == nullptr) return std::nullopt;
  Rendition& state = renditions_[rendition];
  const Input& input = pairing_.inputs[rendition + 1];
  // At a lower rate frames are repeated, and so match earlier reference frames by design.
  const bool repeats_frames =
      input.paired_by_time && *input.frame_rate() < 0.999 * *pairing_.inputs[0].frame_rate();
  if (repeats_frames || state.warnings == kMostWarnings) return std::nullopt;
  // Only the calling thread forgets records, so the thumbnails outlive the copies of their records.
  const auto slip = state.detector.Add(frame, *distorted->thumbnail, [&](int k) {
    return records_.Find(0, frame + k).value_or(FrameRecord()).thumbnail.get();
  });
  if (!slip) return std::nullopt;
  ++state.warnings;
  return DescribeSlip(input, pairing_.request.first_frame + slip->frame, slip->offset);
}

}  // namespace vmafd
