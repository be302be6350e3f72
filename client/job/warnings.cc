#include "client/job/warnings.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace vmafd {
namespace {

// CAMBI looks for banding at the encode's own size and depth. The engine knows those only if it
// does the scaling itself.
void WarnOfCambi(const Input& distorted, std::span<const std::string> columns,
                 std::vector<Remark>& warnings) {
  const Format& stored = distorted.reader.format();
  const Preparation& steps = distorted.preparation;
  const bool is_deeper = distorted.format.depth > stored.depth &&
                         distorted.description.first.model != ColourModel::kRgb;
  const bool is_resized = steps.resized && steps.resized->size != stored.size;
  const bool is_untold = std::ranges::any_of(columns, [](const std::string& column) {
    return column.starts_with("cambi") && !absl::StrContains(column, "_enc");
  });
  if (!is_untold || !(is_deeper || is_resized)) return;
  warnings.push_back({warning::kMetricSetup,
                      absl::StrCat("cambi takes ", distorted.name(), " for an encode of ",
                                   ToString(distorted.format),
                                   ", to which it is brought first; its options "
                                   "enc_bitdepth, enc_width and enc_height say otherwise")});
}

}  // namespace

void WarnOfReading(const Input& input, const InputOutcome& outcome, std::vector<Remark>& warnings) {
  if (outcome.fits_10_bits) {
    warnings.push_back(
        {warning::kDepthUnused,
         absl::StrCat("no sample of ", input.name(), " exceeds 1023, although it is read at ",
                      input.format.depth, " bits; does it have 10?")});
  }
  if (input.reader.has_grown()) {
    warnings.push_back(
        {warning::kFileGrew,
         input.name() + " has grown while it was read, so its last frames may be missing"});
  }
  const ContainerFaults& faults = outcome.faults;
  if (!faults.missing_parts.empty()) {
    warnings.push_back(
        {warning::kMissingPart,
         absl::StrCat(input.name(), " names ", absl::StrJoin(faults.missing_parts, ", "),
                      ", which cannot be opened; those frames are missing")});
  }
  std::vector<std::string> signs;
  // A gap between two segments looks like a corrupt packet.
  if (!faults.first_error.empty() && faults.missing_parts.empty())
    signs.push_back(faults.first_error);
  if (!outcome.damaged_frames.empty()) {
    signs.push_back(absl::StrCat("frames ", outcome.damaged_frames,
                                 " are corrupt, and were decoded in software on one thread, which "
                                 "hides damage alike everywhere"));
  }
  if (!signs.empty()) {
    warnings.push_back({warning::kDamage, absl::StrCat("FFmpeg met an error in ", input.name(),
                                                       ", so frames may be damaged or missing: ",
                                                       absl::StrJoin(signs, "; "))});
  }
}

absl::Status WarnAfterScoring(const Pairing& pairing, int rendition,
                              std::span<const std::string> columns,
                              std::span<const InputOutcome> fed, bool interrupted,
                              std::vector<Remark>& warnings) {
  const size_t own = rendition + 1;
  for (const size_t i : {size_t{0}, own}) WarnOfReading(pairing.inputs[i], fed[i], warnings);
  WarnOfCambi(pairing.inputs[own], columns, warnings);
  // A frame that is cut short counts as half, so it is longer than a clean end after the same whole
  // frames.
  const auto length = [&](size_t i) { return 2 * fed[i].frames + !fed[i].cut_short.ok(); };
  const size_t shorter = length(own) < length(0) ? own : 0;
  VMAFD_RETURN_IF_ERROR(fed[shorter].cut_short);
  if (interrupted) return absl::OkStatus();
  const int64_t end = pairing.request.first_frame + fed[shorter].frames;
  if (length(own) != length(0)) {
    warnings.push_back(
        {warning::kLength,
         absl::StrCat("\"", pairing.inputs[shorter].name(), "\" ended before \"",
                      pairing.inputs[own - shorter].name(), "\", so only the first ", end,
                      " frames are scored; if that is meant, --frame_cnt ", end, " says so")});
  } else if (end < pairing.request.report_end.value_or(0)) {
    warnings.push_back(
        {warning::kShortRange, absl::StrCat("the clip has only ", end,
                                            " frames, which is fewer than --frames asks for")});
  }
  return absl::OkStatus();
}

Remark Incomplete(const absl::Status& cause) {
  return {warning::kIncomplete,
          absl::StrCat("incomplete: ",
                       absl::IsCancelled(cause) ? "the run was interrupted" : cause.message())};
}

}  // namespace vmafd
