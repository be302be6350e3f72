#include "tests/support/echo_metric.h"

#include <array>

#include "tests/support/echo_kernel.h"

namespace vmafd::test::echo {
namespace {

constexpr OptionSpec kOptions[] = {{"history", "h", OptionSpec::kReal, 0, 0, 1000}};
constexpr std::array<const char*, 1> kKernels = {"echo"};

void EchoOnCpu(Launcher& launcher, Grid grid, const Kernel::Arguments& arguments) {
  team::LaunchCpu<Kernel>(launcher, kKernels[0], grid, arguments);
}

std::vector<Output> Outputs(const Options&, const Format&) {
  std::vector<Output> outputs = {{"echo"}, {"transfer"}, {"rate"}};
  for (Output& output : outputs) output.takes_suffix = false;
  return outputs;
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : target_(target) { needs_.sums.pair = sizeof(uint32_t); }

  absl::Status Add(const Instance& instance) {
    needs_.history = static_cast<int>(instance.options.Real("history"));
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    const Batch& batch = launcher.batch();
    VMAFD_LAUNCH(Echo, launcher, {1, batch.frames, batch.renditions},
                 {batch, static_cast<int>(target_.format.size.area()), needs_.history});
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const auto [numerator, denominator] = target_.format.frame_rate;
    outputs[0] = *sums.pair<uint32_t>(sums.frame());
    outputs[1] = target_.encoded.colour.transfer;
    outputs[2] = denominator == 0 ? 0 : static_cast<double>(numerator) / denominator;
  }

 private:
  const Target target_;
};

}  // namespace

extern const Metric kMetric = {"echo",
                               kOptions,
                               kKernels,
                               1,
                               Outputs,
                               PlanEach<Plan>,
                               /*reads_encoded_format=*/true};

}  // namespace vmafd::test::echo
