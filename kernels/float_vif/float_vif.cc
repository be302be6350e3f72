// VIF in floating point, with libvmaf's order of every sum.

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "kernels/float_vif/float_vif_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::float_vif {
namespace {

using planes::Home;

constexpr int kMinSide = 16;

constexpr OptionSpec kOptions[] = {
    {"debug", nullptr, OptionSpec::kBool},
    {"vif_enhn_gain_limit", "egl", OptionSpec::kReal, 100, 1, 100},
    {"vif_kernelscale", "ks", OptionSpec::kReal, 1, 0.1, 4},
    {"vif_prescale", "ps", OptionSpec::kReal, 1, 0.1, 4},
    {.name = "vif_prescale_method",
     .suffix = "pm",
     .type = OptionSpec::kChoice,
     .choices = planes::kMethodNames},
    {"vif_scale1_min_val", "s1miv", OptionSpec::kReal},
    {"vif_scale2_min_val", "s2miv", OptionSpec::kReal},
    {"vif_scale3_min_val", "s3miv", OptionSpec::kReal},
    {"vif_sigma_nsq", "snsq", OptionSpec::kReal, 2, 0, 5},
    {"vif_skip_scale0", "ssclz", OptionSpec::kBool},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs(kScales);
  for (int scale = 0; scale < kScales; ++scale) {
    outputs[scale] = {absl::StrCat("vif_scale", scale),
                      absl::StrCat("VMAF_feature_vif_scale", scale, "_score")};
  }
  if (options.Bool("debug")) AppendRatioOutputs("vif", kScales, outputs);
  return outputs;
}

Statistic MakeStatistic(double noise, double gain_limit) {
  const auto single = static_cast<float>(noise);
  // A variance below 1e-10 counts as 0.
  return {noise, std::max(single < noise ? std::nextafter(single, INFINITY) : single, 1e-10f),
          static_cast<float>(single * single / 65025.0), static_cast<float>(gain_limit)};
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format), is_ladder_(target.renditions > 1) {}

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    VMAFD_RETURN_IF_ERROR(planes::CheckKernelScale(options, "vif_kernelscale"));
    if (options.Real("vif_sigma_nsq") == 0) return Invalid("vif_sigma_nsq must be above 0");
    const Variant variant = {planes::Prescaled(format_.size, options.Real("vif_prescale")),
                             static_cast<planes::Method>(options.Int("vif_prescale_method")),
                             options.Real("vif_kernelscale"), options.Real("vif_sigma_nsq"),
                             options.Real("vif_enhn_gain_limit")};
    settings_.push_back({Intern(variants_, variant),
                         options.Bool("vif_skip_scale0"),
                         options.Bool("debug"),
                         {-INFINITY, options.Real("vif_scale1_min_val"),
                          options.Real("vif_scale2_min_val"), options.Real("vif_scale3_min_val")}});
    return passes_.size() < variants_.size() ? AddPass(variant) : absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    for (Pass pass : passes_) {
      pass.prescale.batch = launcher.batch();
      if (pass.prescale.resizer.taps > 0)
        VMAFD_LAUNCH(planes::Resize, launcher, kKernels[kScales], pass.prescale);
      for (Arguments& arguments : pass.scales) {
        planes::LeadAndFollow(launcher.batch(), [&](const Batch& batch, planes::Part part) {
          arguments.batch = batch;
          arguments.part = part;
          VMAFD_LAUNCH(Scale, launcher, arguments);
        });
      }
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    std::array<Ratio, kScales> ratios;
    Ratio total;
    for (const Arguments& arguments : passes_[settings.pass].scales) {
      const float* numerators = sums.pair<float>(sums.frame()) + arguments.first_total;
      const float* denominators = sums.reference<float>(sums.frame()) + arguments.first_total;
      const size_t rows = arguments.pictures[0].height;
      const bool skipped = arguments.scale == 0 && settings.skip_scale0;
      const Ratio ratio = ratios[arguments.scale] =
          skipped
              ? Ratio{0, -1}
              : Ratio{planes::AddRows({numerators, rows}), planes::AddRows({denominators, rows})};
      outputs[arguments.scale] =
          skipped ? 0 : std::max(ratio.num / ratio.den, settings.least[arguments.scale]);
      if (!skipped) total += ratio;
    }
    if (settings.debug) WriteRatioOutputs(total, ratios, outputs.subspan(kScales));
  }

 private:
  // What the kernels need of a set of options. Each distinct one takes a pass.
  struct Variant {
    Size size;
    planes::Method method;
    double kernel_scale;
    double noise;
    double gain_limit;

    bool operator==(const Variant&) const = default;
  };
  struct Pass {
    planes::Resize::Arguments prescale;
    std::array<Arguments, kScales> scales;
  };
  struct Settings {
    int pass;
    bool skip_scale0;
    bool debug;
    std::array<double, kScales> least;
  };

  absl::Status AddPass(const Variant& variant) {
    Pass pass{};
    int least_side = kMinSide;
    for (int scale = 0; scale < kScales; ++scale) {
      pass.scales[scale].taps = planes::GaussianTaps((16 >> scale) + 1, variant.kernel_scale, 1);
      least_side = std::max(least_side, (pass.scales[scale].taps.radius + 1) << scale);
    }
    if (std::min(variant.size.width, variant.size.height) < least_side) {
      return Invalid("with these options it needs frames of at least ",
                     ToString(Size{least_side, least_side}), " after the prescale, not ",
                     ToString(variant.size));
    }
    VMAFD_RETURN_IF_ERROR(Within("after the prescale", Validate(Format{variant.size})));
    pass.prescale.resizer = planes::MakeResizer(format_.size, variant.size, variant.method, needs_);
    // Passes run in turn, so they share the scratch.
    Extent scratch;
    for (int picture = 0; picture < 2; ++picture) {
      planes::Plane plane = pass.prescale.from[picture] =
          planes::InputPlane(format_, picture == 0 ? Home::kReference : Home::kDistorted, 0);
      if (pass.prescale.resizer.taps > 0)
        plane = pass.prescale.to[picture] =
            planes::ScratchPlane(Home::kPairScratch, variant.size, scratch.pair);
      for (int scale = 0; scale < kScales; ++scale) {
        pass.scales[scale].pictures[picture] = plane;
        if (scale + 1 < kScales)
          plane = pass.scales[scale].next[picture] =
              planes::PyramidPlane(picture, {plane.width / 2, plane.height / 2}, scratch);
      }
    }
    // The scales take turns in these.
    std::array<planes::Plane, 2> kept{};
    for (planes::Plane& plane : kept) {
      if (is_ladder_)
        plane = planes::ScratchPlane(Home::kReferenceScratch, variant.size, scratch.reference);
    }
    needs_.scratch = {std::max(needs_.scratch.reference, scratch.reference),
                      std::max(needs_.scratch.pair, scratch.pair)};
    for (int scale = 0; scale < kScales; ++scale) {
      Arguments& arguments = pass.scales[scale];
      arguments.scale = scale;
      if (scale + 1 < kScales) arguments.next_taps = pass.scales[scale + 1].taps;
      arguments.statistic = MakeStatistic(variant.noise, variant.gain_limit);
      arguments.first_total = static_cast<int>(needs_.sums.pair / sizeof(float));
      needs_.sums.reference = needs_.sums.pair += sizeof(float) * arguments.pictures[0].height;
      std::ranges::copy(kept, arguments.kept);
    }
    passes_.push_back(pass);
    return absl::OkStatus();
  }

  Format format_;
  bool is_ladder_;
  std::vector<Settings> settings_;
  std::vector<Variant> variants_;
  std::vector<Pass> passes_;
};

}  // namespace

extern const Metric kMetric = {"float_vif", kOptions, kKernels, kMinSide, Outputs, PlanEach<Plan>};

}  // namespace vmafd::float_vif
