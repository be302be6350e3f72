#include "client/job/comparison.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/job/black_bars.h"
#include "client/job/colour_comparison.h"
#include "client/job/input_remarks.h"
#include "client/job/metric_tags.h"
#include "client/job/shape_comparison.h"

namespace vmafd {
namespace {

// The format that the engine would bring an input to. For the reference of a ladder, that is the
// shallowest of its formats.
Format TargetFormat(const Input& input, const Pairing& pairing) {
  const Format& reference = pairing.inputs[0].format;
  int partner_depth = reference.depth;
  if (&input == pairing.inputs.data() && pairing.inputs.size() > 1) {
    partner_depth = pairing.inputs[1].format.depth;
    for (size_t i = 2; i < pairing.inputs.size(); ++i)
      partner_depth = std::min(partner_depth, pairing.inputs[i].format.depth);
  }
  const bool has_no_chroma = std::max(reference.chroma, input.format.chroma) == Chroma::kMono;
  return {pairing.request.scale_to.value_or(reference.size),
          std::max(input.format.depth, partner_depth),
          has_no_chroma ? input.format.chroma : reference.chroma};
}

void EnterFormats(Pairing& pairing) {
  pairing.request.reference = pairing.inputs[0].format;
  pairing.request.renditions.clear();
  for (size_t i = 1; i < pairing.inputs.size(); ++i)
    pairing.request.renditions.push_back(pairing.inputs[i].format);
}

absl::Status ChooseCrops(const std::stop_token& stop, std::vector<Input>& inputs) {
  VMAFD_ASSIGN_OR_RETURN(const std::vector<std::optional<Crop>> pictures,
                         FindPicturesBetweenBars(inputs, stop));
  for (size_t i = 0; i < inputs.size(); ++i) {
    Preparation steps = inputs[i].preparation;
    steps.crop = inputs[i].options.cuts_bars ? pictures[i] : inputs[i].options.crop;
    VMAFD_RETURN_IF_ERROR(inputs[i].Prepare(steps));
  }
  return absl::OkStatus();
}

void CompareRates(const Input& reference, const Input& distorted, Remarks& remarks) {
  if (!reference.frame_rate() || !distorted.frame_rate() || distorted.paired_by_time ||
      reference.description.rate_is_assumed || distorted.description.rate_is_assumed)
    return;
  const double first = *reference.frame_rate();
  const double second = *distorted.frame_rate();
  if (std::abs(second / first - 1) <= 1e-4) return;
  remarks.warnings.push_back(
      {warning::kFrameRate,
       absl::StrCat(
           reference.name(), " has ", first, " frames a second but ", distorted.name(), " has ",
           second, "; frames are paired by index unless --pair_by_time is given, or --thin ",
           std::min(first, second), " after ", (first > second ? reference : distorted).name())});
}

void CompareFileSizes(const Input& reference, const Input& distorted, Remarks& remarks) {
  const auto is_one_coded_file = [](const Input& input) {
    return input.description.kind == VideoDescription::kDecoded && !input.description.is_manifest &&
           input.reader.file_bytes() > 0;
  };
  if (is_one_coded_file(reference) && is_one_coded_file(distorted) &&
      distorted.reader.file_bytes() > 2 * reference.reader.file_bytes()) {
    remarks.notes.push_back(
        {note::kMaybeSwapped,
         absl::StrCat(distorted.name(), " is far larger than its reference ", reference.name(),
                      "; are -r and -d the right way round?")});
  }
}

}  // namespace

absl::Status CompareInputs(const JobOptions& job, const std::stop_token& stop, Pairing& pairing) {
  VMAFD_RETURN_IF_ERROR(ChooseColours(job, pairing.inputs));
  VMAFD_RETURN_IF_ERROR(ChooseCrops(stop, pairing.inputs));
  EnterFormats(pairing);
  if (pairing.inputs.size() > 1) VMAFD_RETURN_IF_ERROR(Validate(pairing.request));
  for (Input& input : pairing.inputs) {
    input.preparation.scaler = pairing.request.scaler;
    if (CanReopenAll(pairing)) input.has_met_change = std::make_shared<std::atomic<bool>>();
    // A crop is in the first picture's coordinates.
    input.takes_changes = input.preparation.crop || input.format == TargetFormat(input, pairing);
    if (input.options.follow_changes) VMAFD_RETURN_IF_ERROR(FollowChanges(input, pairing));
  }
  ChooseMetricOptions(pairing);
  return absl::OkStatus();
}

absl::Status FollowChanges(Input& input, Pairing& pairing) {
  Preparation steps = input.preparation;
  if (!steps.crop) steps.resized = TargetFormat(input, pairing);
  VMAFD_RETURN_IF_ERROR(input.Prepare(steps));
  input.options.follow_changes = input.takes_changes = true;
  EnterFormats(pairing);
  return absl::OkStatus();
}

void RemarkBeforeScoring(Pairing& pairing) {
  const Input& reference = pairing.inputs[0];
  for (size_t r = 0; r < pairing.remarks.size(); ++r) {
    Remarks& remarks = pairing.remarks[r];
    RemarkOnInput(reference, pairing.request, remarks);
    if (r + 1 == pairing.inputs.size()) break;
    const Input& distorted = pairing.inputs[r + 1];
    RemarkOnInput(distorted, pairing.request, remarks);
    CompareColours(reference, distorted, remarks);
    CompareShapes(reference, distorted, remarks);
    CompareRates(reference, distorted, remarks);
    CompareFileSizes(reference, distorted, remarks);
    if (pairing.request.subsample % 2 == 0) {
      remarks.warnings.push_back(
          {warning::kEvenSubsample,
           "an even --subsample meets the same layers of an encoder's frame pyramid each time, "
           "which biases the mean; an odd one does not"});
    }
  }
}

}  // namespace vmafd
