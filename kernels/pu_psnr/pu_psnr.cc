// PU-PSNR: the PSNR of a display's luminance, on the scale PU21 of Mantiuk and Azimi.

#include "kernels/light/display.h"
#include "kernels/pu_psnr/pu_psnr_kernels.h"

namespace vmafd::pu_psnr {
namespace {

// That of 100 candela a square metre.
constexpr double kPeak = 256.3838973;

constexpr OptionSpec kOptions[] = {light::kDisplayOption, light::kFullRangeOption,
                                   light::kMatrixOption, light::kPrimariesOption,
                                   light::kTransferOption};

std::vector<Output> Outputs(const Options&, const Format&) { return {{"pu_psnr"}}; }

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.sums.pair = sizeof(int64_t);
    needs_.aggregates.push_back({"pu_apsnr", kPeak, 1, AggregateRule::kPsnrOfMean});
  }

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    VMAFD_ASSIGN_OR_RETURN(const light::Viewing viewing,
                           light::PlanViewing(format_, instance.options, needs_));
    arguments_.model = viewing.model;
    for (int i = 0; i < 3; ++i) arguments_.luminance[i] = static_cast<float>(viewing.to_xyz[1][i]);
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    VMAFD_LAUNCH(AddErrors, launcher, arguments);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    outputs[0] = AggregateOfMean(AggregateRule::kPsnrOfMean, kPeak * kPeak, MeanTerm(0, sums));
  }

  // The mean squared error.
  double MeanTerm(int, const SumsWindow& sums) const override {
    return static_cast<double>(*sums.pair<uint64_t>(sums.frame())) * kUnit / format_.size.area();
  }

 private:
  Format format_;
  Arguments arguments_{};
};

}  // namespace

extern const Metric kMetric = {"pu_psnr", kOptions, kKernels, 1, Outputs, PlanEach<Plan>};

}  // namespace vmafd::pu_psnr
