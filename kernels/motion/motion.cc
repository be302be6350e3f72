// Integer motion: how much the reference changes from frame to frame. motion_v2 is the same under
// other names.

#include <algorithm>

#include "kernels/common/metric.h"
#include "kernels/motion/motion_kernels.h"

namespace vmafd::motion {
namespace {

constexpr OptionSpec kOptions[] = {
    {"debug", nullptr, OptionSpec::kBool},
    {"motion_blend_factor", "mbf", OptionSpec::kReal, 1, 0, 1},
    {"motion_blend_offset", "mbo", OptionSpec::kReal, 40, 0, 1000},
    {"motion_five_frame_window", "mffw", OptionSpec::kBool},
    {"motion_force_zero", "force_0", OptionSpec::kBool},
    {"motion_fps_weight", "mfw", OptionSpec::kReal, 1, 0, 5},
    {"motion_max_val", "mmxv", OptionSpec::kReal, 10000, 0, 10000},
    {"motion_moving_average", "mma", OptionSpec::kBool},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs = {
      {"VMAF_integer_feature_motion_sad_score"},
      {"integer_motion2", "VMAF_integer_feature_motion2_score", Output::kEnd},
      {"integer_motion3", "VMAF_integer_feature_motion3_score", Output::kEnd}};
  if (options.Bool("debug")) {
    outputs.push_back({"integer_motion", "VMAF_integer_feature_motion_score"});
  }
  return outputs;
}

std::vector<Output> V2Outputs(const Options&, const Format&) {
  return {{"VMAF_integer_feature_motion_v2_sad_score"},
          {"VMAF_integer_feature_motion2_v2_score", "", Output::kEnd},
          {"VMAF_integer_feature_motion3_v2_score", "", Output::kEnd}};
}

// One instance's way from sums to scores.
struct Series {
  int distance;
  bool force_zero;
  bool moving_average;
  double blend_factor;
  double blend_offset;
  double weight;
  double cap;
  double pixels;

  double Sad(const SumsWindow& sums, int64_t frame) const {
    if (frame < distance || frame >= sums.frame_count()) return 0;
    const double sum = sums.reference<int64_t>(frame)[distance - 1];
    return std::min(sum / 256 / pixels * weight, cap);
  }

  double Motion2(const SumsWindow& sums, int64_t frame) const {
    if (frame < distance) return 0;
    if (frame == sums.frame_count() - 1) return Sad(sums, frame);
    const int64_t before = frame + 1 - distance;
    if (before < distance) return Sad(sums, frame + 1);
    return std::min(Sad(sums, before), Sad(sums, frame + 1));
  }

  double Blended(const SumsWindow& sums, int64_t frame) const {
    const double motion = frame < distance ? Sad(sums, distance) : Motion2(sums, frame);
    return std::min(motion * blend_factor + (1 - blend_factor) * std::min(blend_offset, motion),
                    cap);
  }

  double Motion3(const SumsWindow& sums, int64_t frame) const {
    if (!moving_average || frame < distance) return Blended(sums, frame);
    return (Blended(sums, frame) + Blended(sums, frame - 1)) / 2;
  }
};

class Plan final : public MetricPlan {
 public:
  Plan(const char* kernel, const Format& format, std::span<const Instance> instances)
      : kernel_(kernel), format_(format) {
    needs_.distorted_planes = Planes::kNone;
    needs_.sums.reference = kMaxDistance * sizeof(int64_t);
    for (const Instance& instance : instances) {
      const Options& options = instance.options;
      const Series& series = series_.emplace_back(
          options.Bool("motion_five_frame_window") ? 2 : 1, options.Bool("motion_force_zero"),
          options.Bool("motion_moving_average"), options.Real("motion_blend_factor"),
          options.Real("motion_blend_offset"), options.Real("motion_fps_weight"),
          options.Real("motion_max_val"), static_cast<double>(format.size.area()));
      if (series.force_zero) continue;
      Intern(distances_, series.distance);
      needs_.history = needs_.warm_up = std::max(needs_.history, series.distance);
      needs_.sums_before =
          std::max(needs_.sums_before, series.distance - 1 + series.moving_average);
      needs_.sums_after = 1;
    }
  }

  bool TakeOver(const MetricPlan& other) override {
    const auto* motion = dynamic_cast<const Plan*>(&other);
    if (motion == nullptr) return false;
    for (const int distance : motion->distances_) Intern(distances_, distance);
    return true;
  }

  void Enqueue(Launcher& launcher) const override {
    for (const int distance : distances_) {
      VMAFD_LAUNCH(
          Difference, launcher, kernel_,
          {launcher.batch(), format_.size.width, format_.size.height, format_.depth, distance});
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Series& series = series_[instance];
    // The first output is the plain difference, and so is the one that `debug` adds.
    std::ranges::fill(outputs, series.force_zero ? 0 : series.Sad(sums, sums.frame()));
    if (series.force_zero) return;
    outputs[1] = series.Motion2(sums, sums.frame());
    outputs[2] = series.Motion3(sums, sums.frame());
  }

 private:
  const char* kernel_;
  Format format_;
  std::vector<Series> series_;
  std::vector<int> distances_;
};

constexpr std::array<const char*, 1> kKernels = {"motion"};
constexpr std::array<const char*, 1> kV2Kernels = {"motion_v2"};

template <const auto& kNames>
absl::StatusOr<std::unique_ptr<MetricPlan>> MakePlan(const Target& target,
                                                     std::span<const Instance> instances) {
  return std::make_unique<Plan>(kNames[0], target.format, instances);
}

}  // namespace

extern const Metric kMetric = {"motion", kOptions, kKernels, 3, Outputs, MakePlan<kKernels>};

}  // namespace vmafd::motion

namespace vmafd::motion_v2 {
// It has no option `debug`.
extern const Metric kMetric = {"motion_v2",        std::span(motion::kOptions).subspan(1),
                               motion::kV2Kernels, 3,
                               motion::V2Outputs,  motion::MakePlan<motion::kV2Kernels>};
}  // namespace vmafd::motion_v2
