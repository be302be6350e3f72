// float_moment and float_psnr: the means of luma and of its squares, on the scale of 8 bits.

#include <cmath>

#include "kernels/float_moment/float_moment_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::float_moment {
namespace {

constexpr std::array<const char*, 1> kMomentKernels = {"float_moment"};
constexpr std::array<const char*, 1> kPsnrKernels = {"float_psnr"};

std::vector<Output> MomentOutputs(const Options&, const Format&) {
  return {{"float_moment_ref1st"},
          {"float_moment_dis1st"},
          {"float_moment_ref2nd"},
          {"float_moment_dis2nd"}};
}

std::vector<Output> PsnrOutputs(const Options&, const Format&) { return {{"float_psnr"}}; }

template <bool kPsnr>
class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.sums.pair = kSums * sizeof(int64_t);
  }

  absl::Status Add(const Instance&) { return absl::OkStatus(); }

  void Enqueue(Launcher& launcher) const override {
    VMAFD_LAUNCH(AddPowers, launcher,
                 {launcher.batch(),
                  (kPsnr ? kPsnrKernels : kMomentKernels)[0],
                  {planes::InputPlane(format_, planes::Home::kReference, 0),
                   planes::InputPlane(format_, planes::Home::kDistorted, 0)}});
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const auto mean = [&](size_t sum) {
      const int power = sum < kReferenceSquares ? 1 : 2;
      return std::ldexp(sums.pair<int64_t>(sums.frame())[sum], power * (8 - format_.depth)) /
             format_.size.area();
    };
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = kPsnr ? planes::Psnr(format_.depth, 1, mean(kSquaredErrors)) : mean(i);
  }

 private:
  Format format_;
};

}  // namespace

extern const Metric kMetric = {"float_moment",       {}, kMomentKernels, 1, MomentOutputs,
                               PlanEach<Plan<false>>};

}  // namespace vmafd::float_moment

namespace vmafd::float_psnr {
extern const Metric kMetric = {"float_psnr",
                               {},
                               float_moment::kPsnrKernels,
                               1,
                               float_moment::PsnrOutputs,
                               PlanEach<float_moment::Plan<true>>};
}  // namespace vmafd::float_psnr
