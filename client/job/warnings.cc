#include "client/job/warnings.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/job/colour.h"

namespace vmafd {
namespace {

void RemarkOnInput(const Input& input, const Request& request, Remarks& remarks) {
  const VideoTags& tags = input.reader.tags();
  if (tags.kind == VideoTags::kRaw)
    remarks.notes.push_back(absl::StrCat("reading ", input.name(), " as raw video of ",
                                         ToString(input.reader.format())));
  if (tags.interlaced)
    remarks.warnings.push_back(input.name() + " is interlaced, and is scored as whole frames");
  if (const std::string metric = FirstSdrMetric(request); IsHdr(tags) && !metric.empty()) {
    remarks.warnings.push_back(absl::StrCat(input.name(), " is HDR (", tags.transfer, "), but ",
                                            metric, " was made for SDR"));
  }
  const auto converted = [&](const std::string& how) {
    remarks.conversions.push_back(absl::StrCat(input.name(), ": ", how));
  };
  if (!tags.conversion.empty()) converted(tags.conversion);
  if (const auto& crop = input.options.crop)
    converted(absl::StrFormat("cropped to %s+%d+%d", ToString(crop->size), crop->left, crop->top));
  if (input.converts_range)
    converted(
        absl::StrCat(RangeName(tags.full_range), " range to ", RangeName(input.full_range())));
  if (input.paired_by_time) converted("paired with the reference by time");
}

void RemarkOnPair(const Input& reference, const Input& distorted, Remarks& remarks) {
  const VideoTags& first = reference.reader.tags();
  const VideoTags& second = distorted.reader.tags();
  const auto differ = [&](const auto& one, const auto& other, const char* remedy) {
    remarks.warnings.push_back(absl::StrCat(reference.name(), " has ", one, " but ",
                                            distorted.name(), " has ", other, remedy));
  };
  if (first.kind != VideoTags::kRaw && second.kind != VideoTags::kRaw &&
      reference.full_range() != distorted.full_range()) {
    differ(absl::StrCat(RangeName(first.full_range), " range"), RangeName(second.full_range),
           "; --match_range converts it");
  }
  if (!first.matrix.empty() && !second.matrix.empty() && first.matrix != second.matrix &&
      !(IsBt601(first.matrix) && IsBt601(second.matrix))) {
    differ("the colour matrix " + first.matrix, second.matrix,
           "; their samples are compared as they are");
  }
  if (IsHdr(first) != IsHdr(second))
    differ(IsHdr(first) ? "HDR" : "SDR", IsHdr(second) ? "HDR" : "SDR",
           "; their samples are compared as they are");
  if (reference.frame_rate() && distorted.frame_rate() && !distorted.paired_by_time &&
      std::abs(*distorted.frame_rate() / *reference.frame_rate() - 1) > 1e-4) {
    differ(absl::StrCat(*reference.frame_rate(), " frames a second"), *distorted.frame_rate(),
           "; frames are paired by index unless --pair_by_time is given");
  }
  if (first.kind == VideoTags::kDecoded && second.kind == VideoTags::kDecoded &&
      reference.reader.file_bytes() > 0 &&
      distorted.reader.file_bytes() > 2 * reference.reader.file_bytes()) {
    remarks.notes.push_back(absl::StrCat(distorted.name(), " is far larger than its reference ",
                                         reference.name(), "; are -r and -d the right way round?"));
  }
}

}  // namespace

void RemarkBeforeScoring(Pairing& pairing) {
  const Request& request = pairing.request;
  for (size_t r = 0; r < pairing.remarks.size(); ++r) {
    Remarks& remarks = pairing.remarks[r];
    for (const size_t input : {size_t{0}, r + 1})
      RemarkOnInput(pairing.inputs[input], request, remarks);
    RemarkOnPair(pairing.inputs[0], pairing.inputs[r + 1], remarks);
    if (request.subsample % 2 == 0)
      remarks.warnings.emplace_back(
          "an even --subsample meets the same layers of an encoder's frame pyramid each time, "
          "which biases the mean; an odd one does not");
  }
}

absl::Status WarnAfterScoring(const Pairing& pairing, int rendition,
                              std::span<const InputOutcome> fed, bool interrupted,
                              std::vector<std::string>& warnings) {
  const size_t own = rendition + 1;
  for (const size_t i : {size_t{0}, own}) {
    const Input& input = pairing.inputs[i];
    if (fed[i].fits_10_bits)
      warnings.push_back(absl::StrCat("no sample of ", input.name(),
                                      " exceeds 1023, although it is read at ", input.format.depth,
                                      " bits; does it have 10?"));
    if (input.reader.has_grown())
      warnings.push_back(input.name() +
                         " has grown while it was read, so its last frames may be missing");
    if (!fed[i].first_error.empty())
      warnings.push_back(
          absl::StrCat("FFmpeg met an error in ", input.name(),
                       ", so frames may be damaged or missing: ", fed[i].first_error));
  }
  // A frame that is cut short counts as half, so it is longer than a clean end after the same whole
  // frames.
  const auto length = [&](size_t i) { return 2 * fed[i].frames + !fed[i].cut_short.ok(); };
  const size_t shorter = length(own) < length(0) ? own : 0;
  VMAFD_RETURN_IF_ERROR(fed[shorter].cut_short);
  if (interrupted) return absl::OkStatus();
  const int64_t end = pairing.request.first_frame + fed[shorter].frames;
  if (length(own) != length(0)) {
    warnings.push_back(absl::StrCat("\"", pairing.inputs[shorter].name(), "\" ended before \"",
                                    pairing.inputs[own - shorter].name(), "\", so only the first ",
                                    end, " frames are scored"));
  } else if (end < pairing.request.report_end.value_or(0)) {
    warnings.push_back(
        absl::StrCat("the clip has only ", end, " frames, which is fewer than --frames asks for"));
  }
  return absl::OkStatus();
}

}  // namespace vmafd
