#include "client/cli/pairing.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/cli/input/alignment.h"

namespace vmafd {
namespace {

// No metric looks back further. The engine refuses a range with too little.
constexpr int64_t kContextFrames = 8;

bool IsBt601(const std::string& matrix) { return matrix == "bt470bg" || matrix == "smpte170m"; }
bool IsHdr(const VideoTags& tags) {
  return tags.transfer == "smpte2084" || tags.transfer == "arib-std-b67";
}
const char* RangeName(bool full) { return full ? "full" : "limited"; }

bool Sets(const FeatureRequest& feature, const char* option) {
  return std::ranges::count(feature.options, option, &Setting::name) > 0;
}

// The first model or feature that takes samples for what an SDR display shows, or nothing.
std::string SdrMetric(const Request& request) {
  if (!request.models.empty() && !request.no_prediction) return request.models[0].name;
  for (const FeatureRequest& feature : request.features) {
    constexpr std::string_view kOfSamples[] = {
        "psnr", "float_psnr", "float_moment", "float_ansnr", "motion", "motion_v2", "float_motion"};
    if (std::ranges::count(kOfSamples, feature.name) == 0 && !Sets(feature, "eotf") &&
        !Sets(feature, "cambi_eotf"))
      return feature.name;
  }
  return "";
}

void RemarkOnInput(const Input& input, const Request& request, Remarks& remarks) {
  const VideoTags& tags = input.reader.tags();
  if (tags.kind == VideoTags::kRaw)
    remarks.notes.push_back(absl::StrCat("reading ", input.name(), " as raw video of ",
                                         ToString(input.reader.format())));
  if (tags.interlaced)
    remarks.warnings.push_back(input.name() + " is interlaced, and is scored as whole frames");
  if (const std::string metric = SdrMetric(request); IsHdr(tags) && !metric.empty()) {
    remarks.warnings.push_back(absl::StrCat(input.name(), " is HDR (", tags.transfer, "), but ",
                                            metric, " was made for SDR"));
  }
  const auto converted = [&](const std::string& how) {
    remarks.conversions.push_back(absl::StrCat(input.name(), ": ", how));
  };
  if (!tags.conversion.empty()) converted(tags.conversion);
  if (const auto& crop = input.argument.crop)
    converted(absl::StrFormat("cropped to %s+%d+%d", ToString(crop->size), crop->left, crop->top));
  if (input.swaps_range)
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

void ChooseMatrix(Pairing& pairing) {
  const Input& reference = pairing.inputs[0];
  // An encode is often tagged where its source is not. A ladder has one matrix for all.
  const auto tagged = std::ranges::find_if(
      pairing.inputs, [](const Input& input) { return !input.reader.tags().matrix.empty(); });
  const std::string matrix = tagged == pairing.inputs.end() ||
                                     (tagged != pairing.inputs.begin() && pairing.inputs.size() > 2)
                                 ? ""
                                 : tagged->reader.tags().matrix;
  const int choice = IsBt601(matrix) + 2 * reference.full_range();
  for (FeatureRequest& feature : pairing.request.features) {
    if (feature.name != "ssimulacra2" || Sets(feature, "yuv_matrix")) continue;
    if (choice != 0) feature.options.push_back({"yuv_matrix", std::to_string(choice)});
    for (Remarks& remarks : pairing.remarks) {
      if (choice != 0)
        remarks.notes.push_back(absl::StrCat("by the colour tags, ssimulacra2 takes ",
                                             IsBt601(matrix) ? "BT.601" : "BT.709", " with ",
                                             RangeName(reference.full_range()), " range"));
      if (!matrix.empty() && matrix != "bt709" && !IsBt601(matrix))
        remarks.warnings.push_back("ssimulacra2 lacks the colour matrix " + matrix +
                                   ", and takes BT.709");
    }
  }
}

// An early rendition lacks the reference's first frames, so all start at the first that every one
// has.
absl::Status LineUp(const CommandLine& command, Pairing& pairing) {
  Input& reference = pairing.inputs[0];
  reference.skip = command.reference_skip;
  int64_t earliest = 0;
  for (size_t r = 0; r < pairing.remarks.size(); ++r) {
    Input& input = pairing.inputs[r + 1];
    input.skip = command.distorted_skip;
    input.swaps_range = command.match_range && input.full_range() != reference.full_range();
    input.paired_by_time = command.pair_by_time;
    for (const Input* timed : {&reference, &input}) {
      if (command.pair_by_time && !timed->frame_rate())
        return Invalid("--pair_by_time needs the frame rate of ", timed->name(),
                       "; give --fps RATE after it");
    }
    if (command.pair_by_time)
      input.time_slack = 0.49 / std::max(*reference.frame_rate(), *input.frame_rate());
    int64_t& offset = input.argument.offset;
    if (command.offset_reach > 0 && offset == 0) {
      VMAFD_ASSIGN_OR_RETURN(offset, FindOffset(reference, input, command.offset_reach));
      pairing.remarks[r].notes.push_back(
          absl::StrCat("the best offset of ", input.name(), " is ", offset));
    }
    if (offset != 0)
      pairing.remarks[r].conversions.push_back(absl::StrCat(
          input.name(), ": taken as ", std::abs(offset),
          std::abs(offset) == 1 ? " frame " : " frames ", offset > 0 ? "late" : "early"));
    earliest = std::min(earliest, offset);
  }
  if (command.range) {
    pairing.request.first_frame = std::max<int64_t>(command.range->begin - kContextFrames, 0);
    pairing.request.report_begin = command.range->begin;
    pairing.request.report_end = command.range->end;
  }
  for (Input& input : pairing.inputs)
    input.skip += input.argument.offset - earliest + pairing.request.first_frame;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Pairing> OpenInputs(const CommandLine& command, const std::stop_token& stop) {
  Pairing pairing = {{}, command.request, std::vector<Remarks>(command.inputs.size() - 1)};
  Request& request = pairing.request;
  for (const InputArgument& argument : command.inputs) {
    VMAFD_ASSIGN_OR_RETURN(pairing.inputs.emplace_back(),
                           Input::Open(argument, stop, command.allow_network));
  }
  for (Input& input : pairing.inputs) {
    VMAFD_RETURN_IF_ERROR(input.ReadHeader());
    (&input == pairing.inputs.data() ? request.reference : request.renditions.emplace_back()) =
        input.format;
  }
  VMAFD_RETURN_IF_ERROR(Validate(request));
  VMAFD_RETURN_IF_ERROR(LineUp(command, pairing));
  ChooseMatrix(pairing);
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
  return pairing;
}

int64_t FrameLimit(const CommandLine& command, const Request& request,
                   const Acceptance& acceptance) {
  int64_t end = command.frame_count;
  if (request.report_end)
    end = std::min(end > 0 ? end : INT64_MAX, *request.report_end + acceptance.context_after);
  return end > 0 ? end - request.first_frame : 0;
}

absl::Status Review(const Pairing& pairing, int rendition, std::span<const Fed> fed,
                    bool interrupted, std::vector<std::string>& warnings) {
  const size_t own = rendition + 1;
  for (const size_t i : {size_t{0}, own}) {
    const Input& input = pairing.inputs[i];
    if (fed[i].shallow)
      warnings.push_back(absl::StrCat("no sample of ", input.name(),
                                      " exceeds 1023, although it is read at ", input.format.depth,
                                      " bits; does it have 10?"));
    if (!input.reader.complaint().empty())
      warnings.push_back(
          absl::StrCat("FFmpeg met an error in ", input.name(),
                       ", so frames may be damaged or missing: ", input.reader.complaint()));
  }
  // A cut frame counts as half, so it is longer than a clean end after the same whole frames.
  const auto length = [&](size_t i) { return 2 * fed[i].frames + !fed[i].cut.ok(); };
  const size_t shorter = length(own) < length(0) ? own : 0;
  VMAFD_RETURN_IF_ERROR(fed[shorter].cut);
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
