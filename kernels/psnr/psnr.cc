// PSNR of each plane, and over the whole clip.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/status.h"
#include "kernels/psnr/pass.h"

namespace vmafd::psnr {
namespace {

constexpr OptionSpec kOptions[] = {
    {"enable_apsnr", nullptr, OptionSpec::kBool},
    {"enable_chroma", nullptr, OptionSpec::kBool, 1},
    {"enable_mse", nullptr, OptionSpec::kBool},
    kMapOption,
    {"min_sse", nullptr, OptionSpec::kReal, 0, 0, std::numeric_limits<float>::max()},
    {"reduced_hbd_peak", nullptr, OptionSpec::kBool},
};

constexpr std::array kPlaneNames = {"y", "cb", "cr"};

int PlaneCount(const Options& options, const Format& format) {
  return options.Bool("enable_chroma") ? format.plane_count() : 1;
}

std::vector<Output> Outputs(const Options& options, const Format& format) {
  std::vector<Output> outputs;
  for (int plane = 0; plane < PlaneCount(options, format); ++plane) {
    outputs.push_back({absl::StrCat("psnr_", kPlaneNames[plane])});
    if (options.Bool("enable_mse")) outputs.push_back({absl::StrCat("mse_", kPlaneNames[plane])});
  }
  return outputs;
}

class Plan final : public Pass {
 public:
  Plan(const Format& format, const Options& options)
      : Pass(format, kKernels[0],
             {.plane_count = PlaneCount(options, format), .with_map = options.Bool("map")}),
        depth_(format.depth),
        plane_count_(PlaneCount(options, format)),
        with_mse_(options.Bool("enable_mse")),
        peak_(options.Bool("reduced_hbd_peak") ? 255 << (depth_ - 8) : (1 << depth_) - 1) {
    const double min_sse = options.Real("min_sse");
    for (int plane = 0; plane < plane_count_; ++plane) {
      caps_[plane] = min_sse == 0 ? 6 * depth_ + 12 : std::ceil(Decibels(min_sse / samples(plane)));
      if (options.Bool("enable_apsnr")) {
        needs_.aggregates.push_back({absl::StrCat("apsnr_", kPlaneNames[plane]), peak_,
                                     static_cast<int64_t>(samples(plane))});
      }
    }
    if (options.Bool("map")) needs_.maps.push_back({"psnr", format.size});
  }

  double samples(int plane) const {
    const Runs runs = RunsOf(plane);
    return runs.length * runs.count;
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    auto output = outputs.begin();
    for (int plane = 0; plane < plane_count_; ++plane) {
      const double mse = Term(plane, sums) / samples(plane);
      *output++ = std::min(Decibels(std::max(mse, 1e-16)), caps_[plane]);
      if (with_mse_) *output++ = mse;
    }
  }

  int64_t Term(int plane, const SumsWindow& sums) const override {
    return sums.pair<int64_t>(sums.frame())[plane];
  }

  // The squared errors of luma.
  void Draw(int, const SumsWindow& sums, std::span<float> pixels) const override {
    const auto* size =
        reinterpret_cast<const uint16_t*>(sums.pair<uint8_t>(sums.frame()) + kSumsBytes);
    for (float& pixel : pixels) {
      const float error = *size++;
      pixel = error * error;
    }
  }

 private:
  double Decibels(double mse) const { return 10 * std::log10(peak_ * peak_ / mse); }

  int depth_;
  int plane_count_;
  bool with_mse_;
  double peak_;
  std::array<double, 3> caps_{};
};

absl::StatusOr<std::unique_ptr<MetricPlan>> MakePlan(const Target& target,
                                                     std::span<const Instance> instances) {
  // No option changes a name, so there is only ever one instance.
  const Options& options = instances.front().options;
  auto plan = std::make_unique<Plan>(target.format, options);
  if (PlaneCount(options, target.format) > 1 && plan->samples(1) == 0) {
    return Invalid(ToString(target.format), " has no whole chroma sample; set enable_chroma=false");
  }
  return plan;
}

}  // namespace

extern const Metric kMetric = {"psnr", kOptions, kKernels, 1, Outputs, MakePlan};

}  // namespace vmafd::psnr
