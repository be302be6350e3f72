// Turns a request's models and features into the distinct metric instances behind them, and into
// the columns that come of those.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/scores/model.h"
#include "engine/scores/request.h"
#include "kernels/common/metric.h"
#include "kernels/registry.h"

namespace vmafd {

// The metrics that a request may name.
using MetricList = std::span<const Metric* const>;

// A frame's values are the outputs of every instance in turn, then the models' scores.
struct FeatureSet {
  struct Use {
    const Metric* metric;
    std::vector<Instance> instances;
    // For each instance, the place of its first output among the values.
    std::vector<int> first_values;
  };
  struct Prediction {
    const Model* model;
    PredictionFlags flags;
    // The places of the inputs: the model's, then those of each of its bootstrap models.
    std::vector<std::vector<int>> inputs;
    int value;
    // Of the bootstrap models' scores, which their statistics follow.
    int first_bootstrap_value;
  };

  std::vector<Use> uses;
  std::vector<Prediction> predictions;
  int value_count = 0;
  // What is reported, in libvmaf's order: each column's name and its place among the values.
  std::vector<std::string> columns;
  std::vector<int> column_values;
  std::vector<std::string> warnings;
};

// `models` are those of request.models, and outlive the result.
absl::StatusOr<FeatureSet> ResolveFeatures(const Request& request, std::span<const Model> models,
                                           const Format& format, MetricList metrics = AllMetrics());

}  // namespace vmafd
