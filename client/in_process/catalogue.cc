#include "client/in_process/catalogue.h"

#include "engine/plan/features.h"
#include "kernels/registry.h"

namespace vmafd {
namespace {

constexpr Format kAnyFormat = {{1920, 1080}};

}  // namespace

absl::Status CheckFeature(const FeatureRequest& feature) {
  return ResolveFeatures({.features = {feature}}, {}, kAnyFormat).status();
}

std::string LoggedName(const std::string& name) {
  for (const Metric* metric : AllMetrics()) {
    Options options(metric->options);
    if (options.Has("debug")) options.Set("debug", "true").IgnoreError();
    for (const Output& output : metric->outputs(options, kAnyFormat)) {
      if (!name.empty() && output.model_name == name) return output.name;
    }
  }
  return name;
}

}  // namespace vmafd
