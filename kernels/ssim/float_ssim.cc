// libvmaf's SSIM, on a picture reduced to about 256 lines, and its MS-SSIM, on five scales.

#include <algorithm>
#include <cmath>

#include "kernels/planes/planning.h"
#include "kernels/ssim/ssim_kernels.h"

namespace vmafd::ssim {
namespace {

using planes::Home;

constexpr int kScales = 1 + kScalesTogether;

// Both pictures.
using Level = std::array<planes::Plane, 2>;

constexpr std::array<const char*, 2> kSingleKernels = {"float_ssim_reduce", "float_ssim"};
constexpr std::array<const char*, 3> kMultiKernels = {
    "float_ms_ssim_reduce", "float_ms_ssim_scale0", "float_ms_ssim_small_scales"};

// MS-SSIM lacks the last.
constexpr OptionSpec kOptions[] = {
    {"clip_db", nullptr, OptionSpec::kBool},
    {"enable_db", nullptr, OptionSpec::kBool},
    {"enable_lcs", nullptr, OptionSpec::kBool},
    {"scale", nullptr, OptionSpec::kInt, 0, 0, 10},
};

template <bool kMulti>
std::vector<Output> Outputs(const Options& options, const Format&) {
  const std::string name = kMulti ? "float_ms_ssim" : "float_ssim";
  std::vector<Output> outputs = {{name}};
  if (!options.Bool("enable_lcs")) return outputs;
  for (const char* part : {"_l", "_c", "_s"}) {
    for (int scale = 0; scale < (kMulti ? kScales : 1); ++scale)
      outputs.push_back({name + part + (kMulti ? absl::StrCat("_scale", scale) : "")});
  }
  return outputs;
}

template <bool kMulti>
class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {}

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    in_decibels_ = options.Bool("enable_db");
    const double peak = (1 << format_.depth) - 1;
    if (options.Bool("clip_db"))
      cap_ = std::ceil(10 * std::log10(peak * peak / (0.5 / format_.size.area())));
    Size size = format_.size;
    if (!kMulti) {
      box_ = options.Int("scale") > 0
                 ? options.Int("scale")
                 : std::max((std::min(size.width, size.height) + 128) / 256, 1);
    }
    levels_.push_back({planes::InputPlane(format_, Home::kReference, 0),
                       planes::InputPlane(format_, Home::kDistorted, 0)});
    for (int level = 1; level < (kMulti ? kScales : std::min(box_, 2)); ++level) {
      // That the remainder is by 2 for every box is libvmaf's quirk.
      const int step = kMulti ? 2 : box_;
      size = {size.width / step + size.width % 2, size.height / step + size.height % 2};
      levels_.push_back({planes::PyramidPlane(0, size, needs_.scratch),
                         planes::PyramidPlane(1, size, needs_.scratch)});
    }
    needs_.sums.pair = kScales * kSums * sizeof(int64_t);
    if (std::min(size.width, size.height) >= kFloatWindow) return absl::OkStatus();
    return Invalid("it needs at least 11x11 after its reduction by ", box_, ", not ",
                   ToString(size));
  }

  void Enqueue(Launcher& launcher) const override {
    const std::span<const char* const> kernels =
        kMulti ? std::span<const char* const>(kMultiKernels) : kSingleKernels;
    const auto compare = [&](const char* kernel, std::span<const Level> levels, int first_scale) {
      Arguments arguments = {.batch = launcher.batch(),
                             .kernel = kernel,
                             .scales = static_cast<int>(levels.size()),
                             .first_sum = first_scale * kSums};
      for (size_t i = 0; i < levels.size(); ++i)
        std::ranges::copy(levels[i], arguments.pictures[i]);
      VMAFD_LAUNCH(Compare, launcher, arguments);
    };
    const std::span<const Level> levels = levels_;
    for (size_t i = 1; i < levels.size(); ++i) {
      VMAFD_LAUNCH(Reduce, launcher,
                   {launcher.batch(),
                    kernels[0],
                    {levels[i - 1][0], levels[i - 1][1]},
                    {levels[i][0], levels[i][1]},
                    box_});
    }
    compare(kernels[1], kMulti ? levels.first(1) : levels.last(1), 0);
    if constexpr (kMulti) compare(kernels[2], levels.subspan(1), 1);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const auto mean = [&](size_t scale, size_t sum) -> double {
      const planes::Plane& plane = (kMulti ? levels_[scale] : levels_.back())[0];
      const int terms = (plane.width - kFloatWindow + 1) * (plane.height - kFloatWindow + 1);
      return static_cast<float>(sums.pair<int64_t>(sums.frame())[scale * kSums + sum] * kFloatUnit /
                                terms);
    };
    double score = kMulti ? 1 : mean(0, kProduct);
    for (int scale = 0; kMulti && scale < kScales; ++scale) {
      constexpr float kExponents[kScales] = {0.0448f, 0.2856f, 0.3001f, 0.2363f, 0.1333f};
      const double exponent = kExponents[scale];
      score *= std::pow(mean(scale, kLuminance), scale + 1 == kScales ? exponent : 0) *
               std::pow(mean(scale, kContrast), exponent) *
               std::pow(mean(scale, kStructure), exponent);
    }
    // An undefined score stays so.
    outputs[0] =
        in_decibels_ ? std::min(score >= 1 ? INFINITY : -10 * std::log10(1 - score), cap_) : score;
    constexpr size_t kCount = kMulti ? kScales : 1;
    for (size_t i = 0; i + 1 < outputs.size(); ++i)
      outputs[i + 1] = mean(i % kCount, kLuminance + i / kCount);
  }

 private:
  Format format_;
  bool in_decibels_ = false;
  double cap_ = INFINITY;
  int box_ = 0;
  // From the input down.
  std::vector<Level> levels_;
};

}  // namespace
}  // namespace vmafd::ssim

namespace vmafd::float_ssim {
extern const Metric kMetric = {"float_ssim",         ssim::kOptions,
                               ssim::kSingleKernels, ssim::kFloatWindow,
                               ssim::Outputs<false>, PlanEach<ssim::Plan<false>>};
}  // namespace vmafd::float_ssim

namespace vmafd::float_ms_ssim {
extern const Metric kMetric = {"float_ms_ssim",     std::span(ssim::kOptions).first(3),
                               ssim::kMultiKernels, ssim::kFloatWindow << (ssim::kScales - 1),
                               ssim::Outputs<true>, PlanEach<ssim::Plan<true>>};
}  // namespace vmafd::float_ms_ssim
