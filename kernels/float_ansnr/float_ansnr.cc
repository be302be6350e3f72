// Anti-noise SNR: the ratio of signal to noise after both pictures are smoothed.

#include <cmath>

#include "kernels/float_ansnr/float_ansnr_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::float_ansnr {
namespace {

std::vector<Output> Outputs(const Options&, const Format&) {
  return {{"float_ansnr"}, {"float_anpsnr"}};
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.sums.pair = 2 * sizeof(float) * format_.size.height;
  }

  absl::Status Add(const Instance&) { return absl::OkStatus(); }

  void Enqueue(Launcher& launcher) const override {
    VMAFD_LAUNCH(AddEnergies, launcher,
                 {launcher.batch(),
                  {planes::InputPlane(format_, planes::Home::kReference, 0),
                   planes::InputPlane(format_, planes::Home::kDistorted, 0)}});
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const size_t rows = format_.size.height;
    const float signal = planes::AddRows({sums.pair<float>(sums.frame()), rows});
    const float noise = planes::AddRows({sums.pair<float>(sums.frame()) + rows, rows});
    outputs[0] = noise == 0 ? 6 * format_.depth + 12 : 10 * std::log10(double{signal / noise});
    outputs[1] = planes::Psnr(format_.depth, format_.size.area(), noise);
  }

 private:
  Format format_;
};

}  // namespace

extern const Metric kMetric = {"float_ansnr", {}, kKernels, 3, Outputs, PlanEach<Plan>};

}  // namespace vmafd::float_ansnr
