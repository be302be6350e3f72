#include "client/job/colour.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace vmafd {
namespace {

bool HasOption(const FeatureRequest& feature, const char* option) {
  return std::ranges::count(feature.options, option, &Setting::name) > 0;
}

}  // namespace

bool IsBt601(const std::string& matrix) { return matrix == "bt470bg" || matrix == "smpte170m"; }
bool IsHdr(const VideoTags& tags) {
  return tags.transfer == "smpte2084" || tags.transfer == "arib-std-b67";
}
const char* RangeName(bool full) { return full ? "full" : "limited"; }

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
    if (feature.name != "ssimulacra2" || HasOption(feature, "yuv_matrix")) continue;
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

std::string FirstSdrMetric(const Request& request) {
  if (!request.models.empty() && !request.no_prediction) return request.models[0].name;
  for (const FeatureRequest& feature : request.features) {
    constexpr std::string_view kIndifferentToDisplay[] = {
        "psnr", "float_psnr", "float_moment", "float_ansnr", "motion", "motion_v2", "float_motion"};
    if (std::ranges::count(kIndifferentToDisplay, feature.name) == 0 &&
        !HasOption(feature, "eotf") && !HasOption(feature, "cambi_eotf"))
      return feature.name;
  }
  return "";
}

}  // namespace vmafd
