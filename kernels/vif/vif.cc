// Integer VIF: how much of the reference's information survives, at four scales.

#include <cmath>

#include "base/status.h"
#include "kernels/common/metric.h"
#include "kernels/vif/vif_kernels.h"

namespace vmafd::vif {
namespace {

constexpr OptionSpec kOptions[] = {
    {"debug", nullptr, OptionSpec::kBool},
    {"vif_enhn_gain_limit", "egl", OptionSpec::kReal, 100, 1, 100},
    {"vif_skip_scale0", "ssclz", OptionSpec::kBool},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs;
  outputs.reserve(kScales);
  for (int scale = 0; scale < kScales; ++scale) {
    outputs.push_back({absl::StrCat("integer_vif_scale", scale),
                       absl::StrCat("VMAF_integer_feature_vif_scale", scale, "_score")});
  }
  if (options.Bool("debug")) AppendRatioOutputs("integer_vif", kScales, outputs);
  return outputs;
}

class Plan final : public MetricPlan {
 public:
  Plan(const Target& target, std::span<const Instance> instances) : depth_(target.format.depth) {
    for (const Instance& instance : instances) {
      settings_.push_back(
          {Intern(limits_, GainLimit::Of(instance.options.Real("vif_enhn_gain_limit"))),
           instance.options.Bool("vif_skip_scale0"), instance.options.Bool("debug")});
    }
    const auto [width, height] = target.format.size;
    levels_[0] = {width, height, width, 0};
    for (int scale = 1; scale < kScales; ++scale) {
      const int pitch = static_cast<int>(Aligned(width >> scale, 16));
      levels_[scale] = {width >> scale, height >> scale, pitch, pyramid_bytes_};
      pyramid_bytes_ += Aligned(sizeof(uint16_t) * pitch * (height >> scale));
    }
    const bool keeps_moments = target.on_gpu && target.renditions > 1;
    const size_t moments_bytes = keeps_moments ? Aligned(width, 16) * Aligned(height, 16) * 8 : 0;
    needs_.scratch = {pyramid_bytes_ + moments_bytes, pyramid_bytes_};
    needs_.sums = {kScales * sizeof(ReferenceSums),
                   kScales * PairSumsPerScale(limit_count()) * sizeof(int64_t)};
    needs_.AddConstants<uint16_t>(GetLogTable());
    limits_offset_ = needs_.AddConstants<GainLimit>(limits_);
  }

  int limit_count() const { return static_cast<int>(limits_.size()); }

  void Enqueue(Launcher& launcher) const override {
    for (int scale = 0; scale < kScales; ++scale) {
      VMAFD_LAUNCH(Scale, launcher,
                   {launcher.batch(), scale, scale == 0 ? depth_ : 16, levels_[scale],
                    levels_[scale + 1], pyramid_bytes_, limit_count(), limits_offset_, limits_[0]});
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    std::array<Ratio, kScales> ratios;
    Ratio total;
    for (int scale = 0; scale < kScales; ++scale) {
      const ReferenceSums& reference = sums.reference<ReferenceSums>(sums.frame())[scale];
      const int64_t* pair =
          sums.pair<int64_t>(sums.frame()) + scale * PairSumsPerScale(limit_count());
      ratios[scale] = {0, -1};
      outputs[scale] = 0;
      if (scale == 0 && settings.skip_scale0) continue;
      const double flat = reference.flat_count - pair[0] / 16384.0 / 65025.0;
      const auto num = static_cast<float>(pair[1 + settings.limit] / 2048.0 + flat);
      const auto den = static_cast<float>(reference.den_log / 2048.0 + reference.flat_count);
      outputs[scale] = num / den;
      total += ratios[scale] = {num, den};
    }
    if (settings.debug) WriteRatioOutputs(total, ratios, outputs.subspan(kScales));
  }

 private:
  struct Settings {
    int limit;
    bool skip_scale0;
    bool debug;
  };

  int depth_;
  std::vector<Settings> settings_;
  std::vector<GainLimit> limits_;
  // The last is empty: scale 3 writes no further one.
  std::array<Level, kScales + 1> levels_{};
  size_t pyramid_bytes_ = 0;
  size_t limits_offset_ = 0;
};

absl::StatusOr<std::unique_ptr<MetricPlan>> MakePlan(const Target& target,
                                                     std::span<const Instance> instances) {
  auto plan = std::make_unique<Plan>(target, instances);
  if (plan->limit_count() > kMaxGainLimits) {
    return Invalid("a session takes at most ", kMaxGainLimits, " values of vif_enhn_gain_limit");
  }
  return plan;
}

LogTable BuildLogTable() {
  LogTable table;
  for (int group = 0; group < kLogTableSize; ++group) {
    // The least offset that lifts all 8 entries to their value lifts none too far.
    int offset = 0;
    for (int fraction = 8 * group; fraction < 8 * group + 8; ++fraction) {
      // libvmaf rounds the logarithm to a float first, which changes 38 entries.
      const double log = static_cast<float>(std::log2(32768.0 + fraction));
      const int entry = static_cast<int>(std::lround(2048 * log)) - 15 * 2048;
      offset = std::max(offset, 16 * entry - fraction);
    }
    table[group] = offset;
  }
  return table;
}

}  // namespace

const LogTable& GetLogTable() {
  static const LogTable table = BuildLogTable();
  return table;
}

extern const Metric kMetric = {"vif", kOptions, kKernels, 16, Outputs, MakePlan};

}  // namespace vmafd::vif
