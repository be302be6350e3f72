#include "client/job/metric_tags.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/job/metric_specs.h"
#include "engine/scores/tag_settings.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

constexpr int kTransferPq = 16;
constexpr int kTransferHlg = 18;

// An encode is often tagged where its source is not. A ladder has one set of options for all, so it
// takes its renditions' tags only if they agree.
Colour ScoredColour(std::span<const Input> inputs) {
  const Colour& own = inputs[0].preparation.colour;
  const Colour& last = inputs.back().preparation.colour;
  const auto agrees = [&](const Input& input) {
    const Colour& other = input.preparation.colour;
    return IsBt601(other.matrix) == IsBt601(last.matrix) && IsHdr(other) == IsHdr(last);
  };
  Colour colour = std::ranges::all_of(inputs.subspan(1), agrees) ? FilledIn(own, last) : own;
  // Eight bits are not HDR, whatever the encode says.
  if (IsHdr(colour) && inputs[0].reader.format().depth == 8) colour.transfer = own.transfer;
  colour.range = IsFullRange(own) ? ColourRange::kFull : ColourRange::kLimited;
  return colour;
}

void WarnOfMatrix(const FeatureRequest& feature, const Colour& colour, Remarks& remarks) {
  if (IsBt601(colour.matrix) || !Differ(ColourTag::kMatrix, colour, {.matrix = kMatrixBt709}))
    return;
  remarks.warnings.push_back(
      {warning::kMetricMatrix,
       absl::StrCat(feature.name, " lacks the colour matrix ",
                    ValueName(ColourTag::kMatrix, colour), ", and takes BT.709")});
}

// For the metrics that take pictures for sRGB.
void ChooseRgbMatrix(const Colour& colour, FeatureRequest& feature, Remarks& remarks) {
  if (!ValueOf(feature, "yuv_matrix").empty()) return;
  const bool is_bt601 = IsBt601(colour.matrix);
  if (const int choice = is_bt601 + 2 * IsFullRange(colour); choice != 0) {
    feature.options.push_back({"yuv_matrix", std::to_string(choice)});
    remarks.notes.push_back(
        {note::kMetricColour, absl::StrCat("by the colour tags, ", feature.name, " takes ",
                                           is_bt601 ? "BT.601" : "BT.709", " with ",
                                           IsFullRange(colour) ? "full" : "limited", " range")});
  }
  WarnOfMatrix(feature, colour, remarks);
}

void WarnOfDisplay(const FeatureRequest& feature, const Colour& colour, Remarks& remarks) {
  const std::string display = ValueOf(feature, "display");
  if (display.empty() || colour.transfer == Colour::kUnspecified ||
      !ValueOf(feature, "transfer").empty())
    return;
  const bool is_for_pq = display == "standard_hdr_pq";
  const bool is_for_hlg = display == "standard_hdr_hlg" || display == "iphone_14_pro_hdr";
  if (is_for_pq == (colour.transfer == kTransferPq) &&
      is_for_hlg == (colour.transfer == kTransferHlg))
    return;
  remarks.warnings.push_back(
      {warning::kMetricDisplay,
       absl::StrCat(feature.name, "'s display ", display, " shows ",
                    is_for_pq ? "PQ" : (is_for_hlg ? "HLG" : "SDR"),
                    ", but the video has the transfer ", ValueName(ColourTag::kTransfer, colour),
                    "; leave display out, and the tag chooses one")});
}

void AddSettings(const std::vector<Setting>& settings, FeatureRequest& feature, Remarks& remarks) {
  feature.options.insert(feature.options.end(), settings.begin(), settings.end());
  if (settings.empty()) return;
  const auto spell = [](std::string* text, const Setting& setting) {
    absl::StrAppend(text, setting.name, "=", setting.value);
  };
  remarks.notes.push_back(
      {note::kMetricColour, absl::StrCat("by the inputs' tags, ", feature.name, " takes ",
                                         absl::StrJoin(settings, ":", spell))});
}

}  // namespace

void ChooseMetricOptions(Pairing& pairing) {
  const Colour colour = ScoredColour(pairing.inputs);
  const double rate =
      pairing.inputs[0].frame_rate().value_or(pairing.inputs.back().frame_rate().value_or(0));
  Remarks chosen;
  for (FeatureRequest& feature : pairing.request.features) {
    if (feature.name == "ssimulacra2" || feature.name == "butteraugli")
      ChooseRgbMatrix(colour, feature, chosen);
    AddSettings(SettingsFromTags(feature, colour, rate), feature, chosen);
    if (!ModelsADisplay(feature)) continue;
    if (ValueOf(feature, "matrix").empty()) WarnOfMatrix(feature, colour, chosen);
    WarnOfDisplay(feature, colour, chosen);
  }
  for (Remarks& remarks : pairing.remarks) {
    remarks.notes.insert(remarks.notes.end(), chosen.notes.begin(), chosen.notes.end());
    remarks.warnings.insert(remarks.warnings.end(), chosen.warnings.begin(), chosen.warnings.end());
  }
}

}  // namespace vmafd
