// SSIM with an integer window on every pixel, as in Daala.

#include "kernels/planes/planning.h"
#include "kernels/ssim/ssim_kernels.h"

namespace vmafd::ssim {
namespace {

constexpr std::array<const char*, 1> kKernels = {"ssim"};

std::vector<Output> Outputs(const Options&, const Format&) { return {{"ssim"}}; }

// The taps that lie inside a line, over all its places.
double Weight(int length) {
  int weight = 0;
  for (int k = -kIntegerRadius; k <= kIntegerRadius; ++k)
    weight += IntegerTap(k) * Max(length - Magnitude(k), 0);
  return weight;
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.sums.pair = sizeof(int64_t);
  }

  absl::Status Add(const Instance&) { return absl::OkStatus(); }

  void Enqueue(Launcher& launcher) const override {
    VMAFD_LAUNCH(Compare, launcher,
                 {launcher.batch(),
                  kKernels[0],
                  /*scales=*/1,
                  {{planes::InputPlane(format_, planes::Home::kReference, 0),
                    planes::InputPlane(format_, planes::Home::kDistorted, 0)}},
                  /*integer=*/true});
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    outputs[0] = *sums.pair<int64_t>(sums.frame()) * kIntegerUnit /
                 (Weight(format_.size.width) * Weight(format_.size.height));
  }

 private:
  Format format_;
};

}  // namespace

extern const Metric kMetric = {"ssim", {}, kKernels, 1, Outputs, PlanEach<Plan>};

}  // namespace vmafd::ssim
