#include "engine/scores/tag_settings.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace vmafd {

bool ModelsADisplay(const FeatureRequest& feature) {
  return feature.name == "cvvdp" || feature.name == "pu_psnr";
}

std::vector<Setting> SettingsFromTags(const FeatureRequest& feature, const Colour& colour,
                                      double frame_rate) {
  std::vector<Setting> settings;
  const auto offer = [&](const char* name, const std::string& value) {
    if (std::ranges::count(feature.options, name, &Setting::name) == 0)
      settings.push_back({name, value});
  };
  if (ModelsADisplay(feature)) {
    if (colour.transfer == 16) offer("display", "standard_hdr_pq");
    if (colour.transfer == 18) offer("display", "standard_hdr_hlg");
    if (colour.range == ColourRange::kFull) offer("full_range", "true");
    for (const int matrix : {1, 5, 6, 9}) {
      if (colour.matrix == matrix) offer("matrix", absl::StrCat(matrix));
    }
  }
  if (frame_rate > 0 && (feature.name == "cvvdp" || feature.name == "xpsnr"))
    offer("frame_rate", absl::StrCat(frame_rate));
  return settings;
}

}  // namespace vmafd
