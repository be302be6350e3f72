// SpEED: how local entropy differs, in the chroma planes or in the differences of frames.

#include <cmath>
#include <optional>

#include "base/status.h"
#include "kernels/planes/planning.h"
#include "kernels/speed/speed_kernels.h"

namespace vmafd::speed {
namespace {

using planes::Home;

constexpr int kLeastSide = kShrink * kSide;

constexpr KernelNames kChromaKernels = {"speed_chroma_shrink", "speed_chroma_detail",
                                        "speed_chroma_covariance", "speed_chroma_decompose",
                                        "speed_chroma_entropy"};
constexpr KernelNames kTemporalKernels = {"speed_temporal_shrink", "speed_temporal_detail",
                                          "speed_temporal_covariance", "speed_temporal_decompose",
                                          "speed_temporal_entropy"};

constexpr std::array<OptionSpec, 7> OptionsWith(const OptionSpec& last) {
  return {{{"speed_kernelscale", "ks", OptionSpec::kReal, 1, 0.1, 4},
           {"speed_max_val", "mxv", OptionSpec::kReal, 1000, 0, 1000},
           {"speed_nn_floor", "nnf", OptionSpec::kReal},
           {"speed_prescale", "ps", OptionSpec::kReal, 1, 0.1, 4},
           {.name = "speed_prescale_method",
            .suffix = "psm",
            .type = OptionSpec::kChoice,
            .choices = planes::kMethodNames},
           {"speed_sigma_nn", "snn", OptionSpec::kReal, 0.29, 0.1, 2},
           last}};
}
constexpr auto kChromaOptions =
    OptionsWith({"speed_weight_var_mode", "wvm", OptionSpec::kInt, 0, 0, 6});
constexpr auto kTemporalOptions = OptionsWith({"speed_use_ref_diff", "urd", OptionSpec::kBool});

std::vector<Output> ChromaOutputs(const Options&, const Format&) {
  return {{"speed_chroma_u", "Speed_chroma_feature_speed_chroma_u_score"},
          {"speed_chroma_v", "Speed_chroma_feature_speed_chroma_v_score"},
          {"speed_chroma_uv", "Speed_chroma_feature_speed_chroma_uv_score"}};
}

std::vector<Output> TemporalOutputs(const Options&, const Format&) {
  return {{"speed_temporal", "Speed_temporal_feature_speed_temporal_score"}};
}

// What weighs the entropy of the reference, and of the distorted block.
std::pair<double, double> Weights(int mode, float reference, float distorted) {
  const double own[] = {1 + reference, 1 + distorted};
  const double mean = 1 + (reference + distorted) / 2.0;
  const std::pair<double, double> by_mode[] = {{own[0], own[1]},
                                               {own[0], own[0]},
                                               {own[1], own[1]},
                                               {mean, mean},
                                               {own[0], mean},
                                               {own[0], 1 + (0.75 * reference + 0.25 * distorted)},
                                               {own[0], 1 + (0.25 * reference + 0.75 * distorted)}};
  return by_mode[mode];
}

template <bool kTemporal>
class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) { needs_.history = kTemporal; }

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    if (!kTemporal) VMAFD_RETURN_IF_ERROR(planes::AskForChroma(format_, needs_));
    VMAFD_RETURN_IF_ERROR(planes::CheckKernelScale(options, "speed_kernelscale"));
    const auto noise = static_cast<float>(options.Real("speed_sigma_nn"));
    const double prescale = options.Real("speed_prescale");
    const Variant variant = {std::abs(prescale - 1) < 0.001 ? 1 : prescale,
                             static_cast<planes::Method>(options.Int("speed_prescale_method")),
                             options.Real("speed_kernelscale"), noise,
                             kTemporal && options.Bool("speed_use_ref_diff")};
    const float least_variance = (1 + static_cast<float>(options.Real("speed_nn_floor"))) * noise;
    settings_.push_back(
        {Intern(variants_, variant), kTemporal ? 0 : options.Int("speed_weight_var_mode"),
         static_cast<float>(kOrder * (Log2(least_variance) + kEntropyOfUnitVariance)),
         options.Real("speed_max_val")});
    needs_.aggregates.push_back({absl::StrCat(kName, "_singular_frames", options.Suffix())});
    return passes_.size() < variants_.size() ? AddPass(variant) : absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    for (Arguments arguments : passes_) {
      arguments.batch = launcher.batch();
      VMAFD_LAUNCH(Analyse, launcher, kTemporal ? kTemporalKernels : kChromaKernels, arguments);
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    if (kTemporal) {
      outputs[0] = sums.frame() == 0 ? 0 : Compare(settings, sums, 0).value_or(0);
      return;
    }
    const std::optional<float> u = Compare(settings, sums, 0);
    const std::optional<float> v = Compare(settings, sums, 1);
    const float scores[] = {u.value_or(0), v.value_or(0),
                            u && v ? (*u + *v) / 2 : u.value_or(v.value_or(0))};
    // NaN gives the limit too.
    for (int i = 0; i < 3; ++i)
      outputs[i] = scores[i] < settings.limit ? scores[i] : settings.limit;
  }

  int64_t Term(int aggregate, const SumsWindow& sums) const override {
    const Arguments& pass = passes_[settings_[aggregate].pass];
    return Singular(pass, sums, 0) || Singular(pass, sums, pass.plane_count - 1);
  }

 private:
  static constexpr const char* kName = kTemporal ? "speed_temporal" : "speed_chroma";

  // What the kernels need of a set of options. Each distinct one takes a pass.
  struct Variant {
    double prescale;
    planes::Method method;
    double kernel_scale;
    float noise;
    bool use_reference;

    bool operator==(const Variant&) const = default;
  };
  struct Settings {
    int pass;
    int mode;
    float least_entropy;
    double limit;
  };

  absl::Status AddPass(const Variant& variant) {
    Arguments pass = {.plane_count = kTemporal ? 1 : 2,
                      .temporal = kTemporal,
                      .noise = variant.noise,
                      .first_result = needs_.sums.pair / sizeof(Result)};
    for (const bool distorted : {false, true}) {
      for (int i = 0; i < 2; ++i) {
        const Home home =
            distorted && !(variant.use_reference && i == 1) ? Home::kDistorted : Home::kReference;
        pass.inputs[distorted][i] = kTemporal ? planes::InputPlane(format_, home, 0, 1 - i)
                                              : planes::InputPlane(format_, home, 1 + i);
      }
    }
    const Size size = {pass.inputs[0][0].width, pass.inputs[0][0].height};
    pass.size = planes::Prescaled(size, variant.prescale);
    if (std::min(pass.size.width, pass.size.height) < kLeastSide) {
      int least = 1;
      while (planes::Prescaled({least, least}, variant.prescale).width < kLeastSide) ++least;
      const int plane = kTemporal ? 0 : 1;
      return Invalid(
          "it needs frames of at least ",
          ToString(Size{least << format_.shift_x(plane), least << format_.shift_y(plane)}),
          ", not ", ToString(format_.size), "; scale the inputs up");
    }
    VMAFD_RETURN_IF_ERROR(Within("after the prescale", Validate(Format{pass.size})));
    if (pass.patches().area() <= kOrder) {
      needs_.warnings.push_back(absl::StrCat(kName, " has too few samples in frames of ",
                                             ToString(format_.size),
                                             ", so its planes are singular and score 0"));
    }
    pass.resizer = planes::MakeResizer(size, pass.size, variant.method, needs_);
    pass.shrinking_taps = planes::GaussianTaps(9, variant.kernel_scale, 2);
    pass.mean_taps = planes::GaussianTaps(2, variant.kernel_scale, 1);
    needs_.sums.reference = needs_.sums.pair = sizeof(Result) * pass.result_index(pass.plane_count);
    needs_.scratch.reference = needs_.scratch.pair =
        std::max(needs_.scratch.pair, pass.plane_count * pass.plane_scratch_bytes());
    passes_.push_back(pass);
    return absl::OkStatus();
  }

  static bool Singular(const Arguments& pass, const SumsWindow& sums, int plane) {
    return IsSingular(sums.reference<Result>(sums.frame()) + pass.result_index(plane)) ||
           IsSingular(sums.pair<Result>(sums.frame()) + pass.result_index(plane));
  }

  // Nothing if either plane is singular.
  std::optional<float> Compare(const Settings& settings, const SumsWindow& sums, int plane) const {
    const Arguments& pass = passes_[settings.pass];
    if (Singular(pass, sums, plane)) return std::nullopt;
    float sum = 0;
    for (size_t i = pass.result_index(plane) + 1; i < pass.result_index(plane + 1); ++i) {
      const Result reference = sums.reference<Result>(sums.frame())[i];
      const Result distorted = sums.pair<Result>(sums.frame())[i];
      if (reference.entropy < settings.least_entropy && distorted.entropy < settings.least_entropy)
        continue;
      const auto [first, second] = Weights(settings.mode, reference.variance, distorted.variance);
      sum += std::abs(static_cast<float>(reference.entropy * Log2(first)) -
                      static_cast<float>(distorted.entropy * Log2(second)));
    }
    return sum / static_cast<float>(pass.blocks());
  }

  Format format_;
  std::vector<Settings> settings_;
  std::vector<Variant> variants_;
  std::vector<Arguments> passes_;
};

}  // namespace
}  // namespace vmafd::speed

namespace vmafd::speed_chroma {
extern const Metric kMetric = {"speed_chroma",        speed::kChromaOptions,
                               speed::kChromaKernels, 1,
                               speed::ChromaOutputs,  PlanEach<speed::Plan<false>>};
}  // namespace vmafd::speed_chroma

namespace vmafd::speed_temporal {
extern const Metric kMetric = {"speed_temporal",        speed::kTemporalOptions,
                               speed::kTemporalKernels, 1,
                               speed::TemporalOutputs,  PlanEach<speed::Plan<true>>};
}  // namespace vmafd::speed_temporal
