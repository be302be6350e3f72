#include "client/job/heat_maps.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace vmafd {

absl::StatusOr<std::string> TakeHeatMapFolder(Request& request) {
  std::vector<std::string> folders;
  const auto take = [&](std::vector<FeatureRequest>& features) {
    for (FeatureRequest& feature : features) {
      for (Setting& setting : feature.options) {
        if (feature.name == "cambi" && setting.name == "heatmaps_path")
          folders.push_back(std::exchange(setting, {"scale_maps", "true"}).value);
      }
    }
  };
  take(request.features);
  for (ModelRequest& model : request.models) take(model.overrides);
  if (folders.size() > 1) return Invalid("cambi's heatmaps_path can be set only once");
  return folders.empty() ? "" : folders[0];
}

absl::StatusOr<HeatMapFiles> HeatMapFiles::Create(const std::string& folder,
                                                  const Acceptance& acceptance) {
  constexpr size_t kScales = 5;
  HeatMapFiles files;
  for (int r = 0; !folder.empty() && r < std::ssize(acceptance.renditions); ++r) {
    const std::vector<MapTerms>& maps = acceptance.renditions[r].maps;
    const size_t first =
        std::ranges::find_if(
            maps, [](const MapTerms& map) { return map.name.starts_with("cambi_scale_0"); }) -
        maps.begin();
    if (first + kScales > maps.size())
      return Invalid(
          "heatmaps_path has no effect there; set it on the model that runs cambi, or on the "
          "feature");
    const std::string own =
        acceptance.renditions.size() == 1 ? folder : absl::StrCat(folder, "/rendition", r + 1);
    std::error_code error;
    std::filesystem::create_directories(own, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot make the folder " + own);
    for (size_t scale = 0; scale < kScales; ++scale) {
      const MapTerms& map = maps[first + scale];
      const std::string path =
          absl::StrCat(own, "/cambi_heatmap_scale_", scale, "_", ToString(map.size), "_16b.gray");
      if (const int cause = ResultFile::Try(path))
        return absl::ErrnoToStatus(cause, "cannot write " + path);
      files.files_.push_back({r, first + scale, map.ceiling,
                              std::make_unique<ResultFile>(path, ResultFile::kReplace)});
    }
  }
  return files;
}

void HeatMapFiles::Add(const FrameScores& scores) {
  for (File& file : files_) {
    if (file.rendition != scores.rendition || scores.maps.empty() ||
        scores.frame <= file.last_frame)
      continue;
    file.last_frame = scores.frame;
    // A window of one pixel has no contrast.
    const double gain = file.ceiling > 0 ? 65535 / file.ceiling : 0;
    std::vector<uint16_t> levels(scores.maps[file.map]->size());
    std::ranges::transform(*scores.maps[file.map], levels.begin(), [gain](float contrast) {
      return static_cast<uint16_t>(std::clamp(contrast * gain, 0.0, 65535.0));
    });
    file.out->Append(
        {reinterpret_cast<const char*>(levels.data()), sizeof(uint16_t) * levels.size()});
  }
}

absl::Status HeatMapFiles::Commit() {
  absl::Status status;
  for (const File& file : std::exchange(files_, {})) {
    if (const int cause = file.out->Commit())
      status.Update(absl::ErrnoToStatus(cause, "cannot write " + file.out->path().string()));
  }
  return status;
}

}  // namespace vmafd
