#include "engine/scores/columns.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace vmafd {

std::vector<size_t> MainColumns(const Request& request, const std::vector<std::string>& columns) {
  std::vector<size_t> main;
  std::vector<size_t> of_features;
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto is_of_model = [&](const ModelRequest& model) {
      return columns[i] == model.name ||
             std::ranges::any_of(kConfidenceSuffixes, [&](const char* suffix) {
               return columns[i] == model.name + suffix;
             });
    };
    const auto is_of_feature = [&](const FeatureRequest& feature) {
      return columns[i].starts_with(feature.name);
    };
    if (request.no_prediction || request.models.empty() ||
        std::ranges::any_of(request.models, is_of_model)) {
      main.push_back(i);
    } else if (std::ranges::any_of(request.features, is_of_feature)) {
      of_features.push_back(i);
    }
  }
  main.insert(main.end(), of_features.begin(), of_features.end());
  return main;
}

double Merit(const std::string& column, double value) {
  if (std::isnan(value)) return -INFINITY;
  const bool higher_is_worse = std::ranges::any_of(
      std::array{"cambi", "speed_", "mse_", "aim", "integer_aim", "butteraugli", "cvvdp_q"},
      [&](const char* start) { return column.starts_with(start); });
  return higher_is_worse ? -value : value;
}

}  // namespace vmafd
