#include "tests/support/every_metric.h"

#include "engine/plan/plan.h"
#include "kernels/registry.h"
#include "tests/support/environment.h"
#include "tests/support/scoring.h"

namespace vmafd::test {

Request EveryMetric(std::span<const Clip> inputs, std::span<const FeatureRequest> more) {
  Request request = RequestFor(inputs);
  request.models.clear();
  request.features.clear();
  const auto offer = [&](const FeatureRequest& feature) {
    Request alone = request;
    alone.features = {feature};
    if (MakePlan(alone, ModelStore({FolderWithMadeUpTable()}), /*on_gpu=*/false).ok())
      request.features.push_back(feature);
  };
  for (const Metric* metric : AllMetrics()) {
    FeatureRequest feature = {metric->name};
    for (const char* option : {"debug", "enable_lcs"}) {
      if (Options(metric->options).Has(option)) feature.options.push_back({option, "true"});
    }
    // A history of four frames for cvvdp, and of two for xpsnr.
    if (Options(metric->options).Has("frame_rate"))
      feature.options.push_back({"frame_rate", feature.name == "cvvdp" ? "12" : "60"});
    offer(feature);
  }
  for (const FeatureRequest& feature : more) offer(feature);
  return request;
}

}  // namespace vmafd::test
