// Netflix's model files: a support vector regression from features to a score.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/scores/request.h"

namespace vmafd {

struct ScoreTransform {
  bool enabled = false;
  // Of x^0, x^1 and x^2. If all are absent, the polynomial is x.
  std::array<std::optional<double>, 3> coefficients;
  // Points (x, y) with rising x: none, or at least two.
  std::vector<std::array<double, 2>> knots;
  bool at_most_input = false;
  bool at_least_input = false;
};

struct PredictionFlags {
  bool disable_clip = false;
  bool enable_transform = false;
};

// Where the chroma feature is exactly 0, it is estimated from the detail feature.
struct ChromaCorrection {
  double weight;
  // Among the inputs.
  size_t chroma;
  size_t detail;
};

struct Model {
  // Each has the name that a metric gives to an output in model files.
  std::vector<FeatureRequest> inputs;
  // Entry 0 is the score's, and entry i + 1 that of input i. Empty if nothing is normalised.
  std::vector<double> slopes;
  std::vector<double> intercepts;

  double gamma = 0;
  double rho = 0;
  std::vector<double> coefficients;
  // One row of inputs.size() values for each coefficient.
  std::vector<double> support_vectors;

  std::optional<std::array<double, 2>> clip;
  std::optional<ScoreTransform> transform;
  std::optional<ChromaCorrection> correction;

  // If this is the first model of a collection, the others: each was trained on a resampling.
  std::vector<Model> bootstrap;

  // The score before its transform and clip.
  double Raw(std::span<const double> features) const;
  double Finish(double raw, PredictionFlags flags) const;
  // From the raw scores of `bootstrap`, which this sorts. See kConfidenceSuffixes.
  std::array<double, 4> Confidence(std::span<double> raw, PredictionFlags flags) const;
};

inline constexpr size_t kMaxModelInputs = 64;
inline constexpr size_t kMaxBootstrapModels = 100;

// Reads a model file's text. An error names the field.
absl::StatusOr<Model> ParseModel(std::string_view json);

}  // namespace vmafd
