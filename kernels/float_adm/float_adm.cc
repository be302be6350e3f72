// ADM in floating point. libvmaf divides by a reciprocal that differs between processors, so its
// bits cannot be matched; ours are within 2e-6 of them.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernels/adm/adm_outputs.h"
#include "kernels/adm/sensitivity.h"
#include "kernels/float_adm/float_adm_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::float_adm {
namespace {

using planes::Home;

constexpr OptionSpec kOptions[] = {
    {"adm_adm3_apply_hm", "aah", OptionSpec::kBool},
    {"adm_bypass_cm", "bcm", OptionSpec::kInt},
    {"adm_csf_diag_scale", "scfd", OptionSpec::kReal, 1, 0, 50},
    {"adm_csf_mode", "csf", OptionSpec::kInt, 0, 0, 9},
    {"adm_csf_scale", "scf", OptionSpec::kReal, 1, 0, 50},
    {"adm_dlm_weight", "dlmw", OptionSpec::kReal, 0.5, 0, 1},
    {"adm_enhn_gain_limit", "egl", OptionSpec::kReal, 100, 1, 100},
    {"adm_f1s0", "f1s0", OptionSpec::kReal, -1, -1, 10},
    {"adm_f1s1", "f1s1", OptionSpec::kReal, -1, -1, 10},
    {"adm_f1s2", "f1s2", OptionSpec::kReal, -1, -1, 10},
    {"adm_f1s3", "f1s3", OptionSpec::kReal, -1, -1, 10},
    {"adm_f2s0", "f2s0", OptionSpec::kReal, -1, -1, 10},
    {"adm_f2s1", "f2s1", OptionSpec::kReal, -1, -1, 10},
    {"adm_f2s2", "f2s2", OptionSpec::kReal, -1, -1, 10},
    {"adm_f2s3", "f2s3", OptionSpec::kReal, -1, -1, 10},
    {"adm_min_val", "min", OptionSpec::kReal, 0, 0, 1},
    {"adm_noise_weight", "nw", OptionSpec::kReal, 0.03125, 0, 1500},
    {"adm_norm_view_dist", "nvd", OptionSpec::kReal, 3, 0.75, 24},
    {"adm_p_norm", "apn", OptionSpec::kReal, 3, 1, 20},
    {"adm_ref_display_height", "rdf", OptionSpec::kInt, 1080, 1, 4320},
    {"adm_skip_aim_scale", "sasc", OptionSpec::kInt, -1, 0, 3},
    {"adm_skip_scale0", "ssz", OptionSpec::kBool},
    {"debug", nullptr, OptionSpec::kBool},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs = adm::NameOutputs("", options);
  if (options.Bool("debug")) outputs[adm::kDebug].takes_suffix = false;
  return outputs;
}

Variant MakeVariant(const Options& options) {
  Variant variant = {{},
                     static_cast<float>(options.Real("adm_enhn_gain_limit")),
                     static_cast<float>(options.Real("adm_p_norm")),
                     options.Bool("adm_bypass_cm") ? 0 : 1.0f / 30};
  const adm::Weights weights = adm::FloatWeights(adm::ViewingOf(options));
  for (int scale = 0; scale < kScales; ++scale) {
    for (int diagonal = 0; diagonal < 2; ++diagonal) {
      const double given = options.Real(absl::StrCat("adm_f", diagonal + 1, "s", scale));
      variant.weights[scale][diagonal] =
          given >= 0 ? static_cast<float>(given) : weights[scale][diagonal];
    }
  }
  return variant;
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : size_(target.format.size) {
    const std::array xs = adm::MakeAxes(size_.width);
    const std::array ys = adm::MakeAxes(size_.height);
    for (int scale = 0; scale < kScales; ++scale) {
      Arguments& arguments = scales_[scale] = {
          .scale = scale, .x = xs[scale], .y = ys[scale], .first_sum = sums_per_pass_};
      sums_per_pass_ += arguments.tiles() * kSums;
      for (int picture = 0; picture < 2; ++picture) {
        arguments.pictures[picture] =
            scale > 0 ? scales_[scale - 1].next[picture]
                      : planes::InputPlane(target.format,
                                           picture == 0 ? Home::kReference : Home::kDistorted, 0);
        if (scale + 1 < kScales)
          arguments.next[picture] =
              planes::PyramidPlane(picture, {xs[scale].size, ys[scale].size}, needs_.scratch);
      }
    }
    // The scales take turns there.
    detail_offset_ = needs_.scratch.reference;
    if (target.renditions > 1)
      needs_.scratch.reference +=
          sizeof(TileDetail) * std::ranges::max(scales_, {}, &Arguments::tiles).tiles();
  }

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    adm::Pooling pooling(options, size_);
    pooling.root = static_cast<float>(1 / options.Real("adm_p_norm"));
    pooling.scale_without_aim = options.Int("adm_skip_aim_scale");
    pooling.clips_aim = true;
    pooling.harmonic = options.Bool("adm_adm3_apply_hm");
    settings_.push_back({Intern(variants_, MakeVariant(options)), pooling});
    needs_.sums.pair = sizeof(double) * sums_per_pass_ * variants_.size();
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    for (int pass = 0; pass < std::ssize(variants_); ++pass) {
      for (Arguments arguments : scales_) {
        arguments.variant = variants_[pass];
        arguments.first_sum += pass * sums_per_pass_;
        arguments.detail_offset = detail_offset_;
        planes::LeadAndFollow(launcher.batch(), [&](const Batch& batch, planes::Part part) {
          arguments.batch = batch;
          arguments.part = part;
          VMAFD_LAUNCH(Scale, launcher, arguments);
        });
      }
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const double* tile =
        sums.pair<double>(sums.frame()) + settings_[instance].pass * sums_per_pass_;
    std::array<adm::Energies, kScales> energies;
    for (const Arguments& arguments : scales_) {
      std::array<double, kSums> totals{};
      for (int count = arguments.tiles(); count > 0; --count, tile += kSums) {
        for (int sum = 0; sum < kSums; ++sum) totals[sum] += tile[sum];
      }
      const auto bands = [&](int first) {
        return std::array{static_cast<float>(totals[first]), static_cast<float>(totals[first + 1]),
                          static_cast<float>(totals[first + 2])};
      };
      energies[arguments.scale] = {bands(0), bands(2 * kBands), bands(kBands),
                                   arguments.x.scored.size() * arguments.y.scored.size()};
    }
    settings_[instance].pooling.Score(energies, outputs);
  }

 private:
  struct Settings {
    int pass;
    adm::Pooling pooling;
  };

  Size size_;
  std::array<Arguments, kScales> scales_{};
  size_t detail_offset_;
  int sums_per_pass_ = 0;
  std::vector<Variant> variants_;
  std::vector<Settings> settings_;
};

}  // namespace

extern const Metric kMetric = {"float_adm", kOptions, kKernels, 17, Outputs, PlanEach<Plan>};

}  // namespace vmafd::float_adm
