// float_moment and float_psnr: the means of luma and of its squares, on the scale of 8 bits.

#include <cmath>

#include "kernels/float_moment/float_moment_kernels.h"
#include "kernels/planes/planning.h"
#include "kernels/psnr/pass.h"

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

// As psnr::Pass, for the depths whose squares libvmaf rounds.
class RoundingPass : public MetricPlan {
 public:
  RoundingPass(const Format& format, const char* kernel, psnr::Pass::Work /*work*/)
      : format_(format), kernel_(kernel) {
    needs_.sums.pair = psnr::kSumsBytes;
  }

  bool TakeOver(const MetricPlan& other) override {
    return dynamic_cast<const RoundingPass*>(&other) != nullptr;
  }

  void Enqueue(Launcher& launcher) const override {
    VMAFD_LAUNCH(AddPowers, launcher,
                 {launcher.batch(),
                  kernel_,
                  {planes::InputPlane(format_, planes::Home::kReference, 0),
                   planes::InputPlane(format_, planes::Home::kDistorted, 0)}});
  }

 private:
  Format format_;
  const char* kernel_;
};

template <bool kPsnr, typename Pass>
class Plan final : public Pass {
 public:
  explicit Plan(const Format& format)
      : Pass(format, (kPsnr ? kPsnrKernels : kMomentKernels)[0], {.with_moments = !kPsnr}),
        depth_(format.depth),
        area_(format.size.area()) {}

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const auto mean = [&](int sum) {
      const int power = sum == psnr::kReference || sum == psnr::kDistorted ? 1 : 2;
      return std::ldexp(sums.pair<int64_t>(sums.frame())[sum], power * (8 - depth_)) / area_;
    };
    for (int i = 0; i < std::ssize(outputs); ++i)
      outputs[i] =
          kPsnr ? planes::Psnr(depth_, 1, mean(psnr::kSquaredErrors)) : mean(psnr::kReference + i);
  }

 private:
  int depth_;
  int64_t area_;
};

template <bool kPsnr>
absl::StatusOr<std::unique_ptr<MetricPlan>> MakePlan(const Target& target,
                                                     std::span<const Instance>) {
  // A float holds every square of up to 12 bits.
  static_assert(psnr::kDeepestWithMoments == 12);
  if (target.format.depth > psnr::kDeepestWithMoments)
    return std::make_unique<Plan<kPsnr, RoundingPass>>(target.format);
  return std::make_unique<Plan<kPsnr, psnr::Pass>>(target.format);
}

}  // namespace

extern const Metric kMetric = {"float_moment", {}, kMomentKernels, 1, MomentOutputs,
                               MakePlan<false>};

}  // namespace vmafd::float_moment

namespace vmafd::float_psnr {
extern const Metric kMetric = {"float_psnr",
                               {},
                               float_moment::kPsnrKernels,
                               1,
                               float_moment::PsnrOutputs,
                               float_moment::MakePlan<true>};
}  // namespace vmafd::float_psnr
