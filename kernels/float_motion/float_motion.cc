// Motion in floating point: the mean difference of neighbouring reference frames, each blurred.

#include <algorithm>

#include "base/status.h"
#include "kernels/float_motion/float_motion_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::float_motion {
namespace {

using planes::Home;

constexpr int kMinSide = 3;

constexpr OptionSpec kOptions[] = {
    {"debug", nullptr, OptionSpec::kBool, 1},
    {"motion_add_scale1", "mdc", OptionSpec::kBool},
    {"motion_add_uv", "mau", OptionSpec::kBool},
    {"motion_blend_factor", "mbf", OptionSpec::kReal, 1, 0, 1},
    {"motion_blend_offset", "mbo", OptionSpec::kReal, 40, 0, 1000},
    {"motion_filter_size", "mfs", OptionSpec::kInt, 5, 0, 9},
    {"motion_force_zero", "force_0", OptionSpec::kBool},
    {"motion_fps_weight", "mfw", OptionSpec::kReal, 1, 0, 5},
    {"motion_max_val", "mmxv", OptionSpec::kReal, 10000, 0, 10000},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs = {
      {"motion2", "VMAF_feature_motion2_score"},
      {"motion3", "VMAF_feature_motion3_score",
       options.Bool("motion_force_zero") ? Output::kFirstFrame : Output::kSecondFrame}};
  if (options.Bool("debug")) outputs.push_back({"motion", "VMAF_feature_motion_score"});
  return outputs;
}

planes::Taps BlurTaps(int size) {
  if (size == 1) return {kRadius, {1}};
  if (size == 3) return {kRadius, {0.667243004f, 0.166378498f}};
  return {kRadius, {0.402619947f, 0.244201342f, 0.054488685f}};
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    needs_.distorted_planes = Planes::kNone;
  }

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    Settings& settings = settings_.emplace_back(
        options.Real("motion_fps_weight"), options.Real("motion_max_val"),
        options.Real("motion_blend_factor"), options.Real("motion_blend_offset"));
    if (options.Bool("motion_force_zero")) return absl::OkStatus();
    needs_.history = needs_.sums_after = needs_.warm_up = 1;
    if (options.Bool("motion_add_uv")) {
      const planes::Plane chroma = planes::InputPlane(format_, Home::kReference, 1);
      if (format_.chroma == Chroma::kMono || std::min(chroma.width, chroma.height) < kMinSide) {
        return Invalid("motion_add_uv needs chroma planes of at least 3x3, which ",
                       ToString(format_), " lacks");
      }
      needs_.reference_planes = Planes::kAll;
    }
    for (int plane = 0; plane < (options.Bool("motion_add_uv") ? 3 : 1); ++plane) {
      const Variant variant = {plane, options.Int("motion_filter_size"),
                               options.Bool("motion_add_scale1")};
      settings.passes.push_back(Intern(variants_, variant));
      if (passes_.size() < variants_.size()) AddPass(variant);
    }
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    for (Pass pass : passes_) {
      pass.blur.batch = pass.halve.batch = pass.rows[0].batch = pass.rows[1].batch =
          launcher.batch();
      VMAFD_LAUNCH(Blur, launcher, pass.blur);
      if (pass.scales > 1) VMAFD_LAUNCH(planes::Resize, launcher, kKernels[2], pass.halve);
      for (int scale = 0; scale < pass.scales; ++scale)
        VMAFD_LAUNCH(AddDifferences, launcher, pass.rows[scale]);
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    const int64_t frame = sums.frame();
    const double here = Difference(settings, sums, frame);
    const double next =
        frame + 1 < sums.frame_count() ? Difference(settings, sums, frame + 1) : here;
    const double blended = (frame == 0 ? next : std::min(here, next)) * settings.weight;
    std::ranges::fill(outputs, std::min(here * settings.weight, settings.cap));
    outputs[0] = std::min(std::min(here, next) * settings.weight, settings.cap);
    outputs[1] =
        std::min(blended * settings.blend_factor +
                     (1 - settings.blend_factor) * std::min(settings.blend_offset, blended),
                 settings.cap);
  }

 private:
  struct Variant {
    int plane;
    int filter_size;
    bool with_half;

    bool operator==(const Variant&) const = default;
  };
  struct Pass {
    int scales;
    BlurArguments blur;
    planes::Resize::Arguments halve;
    std::array<RowArguments, 2> rows;
  };
  struct Settings {
    double weight;
    double cap;
    double blend_factor;
    double blend_offset;
    // One for each plane. None makes every score 0.
    std::vector<int> passes;
  };

  void AddPass(const Variant& variant) {
    Pass pass = {.scales = variant.with_half ? 2 : 1,
                 .blur = {.taps = BlurTaps(variant.filter_size)},
                 .halve = {.history = 1}};
    const planes::Plane input = planes::InputPlane(format_, Home::kReference, variant.plane);
    const Size sizes[] = {{input.width, input.height},
                          {(input.width + 1) / 2, (input.height + 1) / 2}};
    size_t scratch = 0;
    for (int scale = 0; scale < pass.scales; ++scale) {
      for (planes::Plane& plane : pass.rows[scale].blurred)
        plane = planes::ScratchPlane(Home::kReferenceScratch, sizes[scale], scratch);
      pass.rows[scale].first_total = static_cast<int>(needs_.sums.reference / sizeof(float));
      needs_.sums.reference += sizeof(float) * sizes[scale].height;
    }
    for (int later = 0; later < 2; ++later) {
      pass.blur.from[later] =
          planes::InputPlane(format_, Home::kReference, variant.plane, 1 - later);
      pass.blur.to[later] = pass.halve.from[later] = pass.rows[0].blurred[later];
      pass.halve.to[later] = pass.rows[1].blurred[later];
    }
    if (variant.with_half)
      pass.halve.resizer =
          planes::MakeResizer(sizes[0], sizes[1], planes::Method::kBilinear, needs_);
    needs_.scratch.reference = std::max(needs_.scratch.reference, scratch);
    passes_.push_back(pass);
  }

  // Of that frame and the one before it. The first frame's totals are 0.
  double Difference(const Settings& settings, const SumsWindow& sums, int64_t frame) const {
    double difference = 0;
    for (const int index : settings.passes) {
      float mean = 0;
      for (const RowArguments& rows : std::span(passes_[index].rows).first(passes_[index].scales)) {
        const planes::Plane& plane = rows.blurred[0];
        mean += planes::AddRows({sums.reference<float>(frame) + rows.first_total,
                                 static_cast<size_t>(plane.height)}) /
                static_cast<float>(plane.width * plane.height);
      }
      difference += mean;
    }
    return difference;
  }

  Format format_;
  std::vector<Settings> settings_;
  std::vector<Variant> variants_;
  std::vector<Pass> passes_;
};

}  // namespace

extern const Metric kMetric = {"float_motion", kOptions, kKernels,
                               kMinSide,       Outputs,  PlanEach<Plan>};

}  // namespace vmafd::float_motion
