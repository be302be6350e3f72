// The mean CIEDE2000 difference of colours, on a logarithmic scale.

#include <cmath>

#include "kernels/ciede/ciede_kernels.h"
#include "kernels/ciede/quick_polar.h"
#include "kernels/planes/planning.h"

namespace vmafd::ciede {
namespace {

std::vector<Output> Outputs(const Options&, const Format&) { return {{"ciede2000"}}; }

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.sums.pair = sizeof(int64_t);
    if (target.on_gpu) needs_.AddConstants<FloatPair>(quick::MakeAngleTable());
  }

  absl::Status Add(const Instance&) { return planes::AskForChroma(format_, needs_); }

  void Enqueue(Launcher& launcher) const override {
    VMAFD_LAUNCH(AddDifferences, launcher,
                 {launcher.batch(),
                  {planes::InputColours(format_, planes::Home::kReference),
                   planes::InputColours(format_, planes::Home::kDistorted)}});
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    outputs[0] =
        45 - 20 * std::log10(*sums.pair<int64_t>(sums.frame()) * kUnit / format_.size.area());
  }

 private:
  Format format_;
};

}  // namespace

extern const Metric kMetric = {"ciede", {}, kKernels, 1, Outputs, PlanEach<Plan>};

}  // namespace vmafd::ciede
