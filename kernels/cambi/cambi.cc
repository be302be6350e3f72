// CAMBI: how visible the banding in a picture's luma is.

#include <algorithm>
#include <optional>

#include "base/status.h"
#include "kernels/cambi/cambi_kernels.h"
#include "kernels/cambi/visibility.h"
#include "kernels/common/metric.h"

namespace vmafd::cambi {
namespace {

constexpr int kLeastLongSide = 216;
constexpr double kDefaultShare = 0.6;
constexpr std::array<const char*, 2> kCurves = {"bt1886", "pq"};

constexpr OptionSpec kOptions[] = {
    {.name = "cambi_eotf", .suffix = "ceot", .type = OptionSpec::kChoice, .choices = kCurves},
    {"cambi_high_res_speedup", "hrs", OptionSpec::kInt, 0, 0, 2160},
    {"cambi_max_val", "cmxv", OptionSpec::kReal, 1000, 0, 1000},
    {"cambi_topk", "ctpk", OptionSpec::kReal, kDefaultShare, 0.0001, 1},
    {"cambi_vis_lum_threshold", "vlt", OptionSpec::kReal, 0, 0, 300},
    {"enc_bitdepth", "encbd", OptionSpec::kInt, 0, 6, 16},
    {"enc_height", "ench", OptionSpec::kInt, 0, 150, 7680},
    {"enc_width", "encw", OptionSpec::kInt, 0, 180, 7680},
    {.name = "eotf", .suffix = "eotf", .type = OptionSpec::kChoice, .choices = kCurves},
    {"full_ref", nullptr, OptionSpec::kBool},
    kMapOption,
    {"max_log_contrast", "mlc", OptionSpec::kInt, 2, 0, 5},
    {"scale_maps", nullptr, OptionSpec::kBool},
    {"src_height", "srch", OptionSpec::kInt, 0, 200, 4320},
    {"src_width", "srcw", OptionSpec::kInt, 0, 320, 7680},
    {"topk", "topk", OptionSpec::kReal, kDefaultShare, 0.0001, 1},
    {"tvi_threshold", "tvit", OptionSpec::kReal, 0.019, 0.0001, 1},
    {"window_size", "ws", OptionSpec::kInt, 65, 15, 127},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  std::vector<Output> outputs = {{"cambi", "Cambi_feature_cambi_score"}};
  if (options.Bool("full_ref"))
    outputs.insert(outputs.end(), {{.name = "cambi_source", .takes_suffix = false},
                                   {.name = "cambi_full_reference", .takes_suffix = false}});
  return outputs;
}

// What the kernels need of a set of options, for one picture. Each distinct one takes a pass.
struct Variant {
  bool of_reference;
  Size size;
  bool dithered;
  bool halved;
  int window;
  int steps;
  Curve curve;
  double least_luminance;
  double least_change;
  double share;

  bool operator==(const Variant&) const = default;
};

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format), encoded_(target.encoded) {
    needs_.reference_planes = Planes::kNone;
    reciprocals_offset_ = needs_.AddConstants<float>(Reciprocals());
  }

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    const Size encoded = EncodedSize(options);
    const int depth =
        options.Int("enc_bitdepth") != 0 ? options.Int("enc_bitdepth") : encoded_.depth;
    const int speedup = options.Int("cambi_high_res_speedup");
    Variant variant = {
        .size = encoded,
        .dithered = depth < 10,
        .halved = (speedup == 1080 || speedup == 1440 || speedup == 2160) &&
                  encoded.area() >= speedup * speedup * 16 / 9,
        .steps = 1 << options.Int("max_log_contrast"),
        .curve = static_cast<Curve>(std::max(options.Int("cambi_eotf"), options.Int("eotf"))),
        .least_luminance = options.Real("cambi_vis_lum_threshold"),
        .least_change = options.Real("tvi_threshold"),
        .share = options.Real(options.Real("topk") == kDefaultShare ? "cambi_topk" : "topk")};
    Settings settings = {.limit = options.Real("cambi_max_val")};
    VMAFD_ASSIGN_OR_RETURN(settings.distorted, PassFor(variant, options.Int("window_size")));
    Size source = {options.Int("src_width"), options.Int("src_height")};
    if (source.area() == 0) source = format_.size;
    if (int64_t{source.width - encoded.width} * (source.height - encoded.height) < 0) {
      return Invalid("the source's size, ", ToString(source),
                     ", must not be larger one way and smaller the other than the encode's, ",
                     ToString(encoded));
    }
    if (options.Bool("full_ref")) {
      variant.of_reference = true;
      variant.size = source;
      needs_.reference_planes = Planes::kLuma;
      VMAFD_ASSIGN_OR_RETURN(settings.reference, PassFor(variant, options.Int("window_size")));
    }
    settings_.push_back(settings);
    AddMaps(options, settings.distorted);
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    for (Arguments arguments : passes_) {
      arguments.batch = launcher.batch();
      VMAFD_LAUNCH(Analyse, launcher, arguments);
    }
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    const double distorted = Pool(passes_[settings.distorted], sums.pair<Sums>(sums.frame()));
    outputs[0] = std::min(distorted, settings.limit);
    if (settings.reference < 0) return;
    const double reference = Pool(passes_[settings.reference], sums.reference<Sums>(sums.frame()));
    outputs[1] = std::min(reference, settings.limit);
    outputs[2] = std::clamp(distorted - reference, 0.0, settings.limit);
  }

  void Draw(int map, const SumsWindow& sums, std::span<float> pixels) const override {
    const auto [pass, only_scale] = drawn_[map];
    const Scale* scales = passes_[pass].scales;
    const float* contrasts = sums.pair<float>(sums.frame());
    if (only_scale) {
      std::copy_n(contrasts + scales[*only_scale].map_offset, pixels.size(), pixels.begin());
      return;
    }
    // The scales weigh as they do in the score.
    const float unit = 1.0f / static_cast<float>(WindowArea(passes_[pass]));
    for (int index = 0; index < kScales; ++index) {
      const float* plane = contrasts + scales[index].map_offset;
      auto pixel = pixels.begin();
      for (int y = 0; y < scales[0].height; ++y) {
        for (int x = 0; x < scales[0].width; ++x)
          *pixel++ +=
              (16 >> index) * unit * plane[(y >> index) * scales[index].width + (x >> index)];
      }
    }
  }

 private:
  // What one of the maps shows.
  struct Drawn {
    int pass;
    std::optional<int> only_scale;
  };

  struct Settings {
    double limit;
    int distorted;
    int reference = -1;
  };

  void AddMaps(const Options& options, int index) {
    Arguments& pass = passes_[index];
    const auto add = [&](const std::string& name, std::optional<int> only_scale, double ceiling) {
      const Scale& scale = pass.scales[only_scale.value_or(0)];
      needs_.maps.push_back({name + options.Suffix(), {scale.width, scale.height}, ceiling});
      drawn_.push_back({index, only_scale});
    };
    const size_t before = drawn_.size();
    if (options.Bool("map")) add("cambi", std::nullopt, 0);
    const int ceiling = StepWeight(pass.steps) * WindowArea(pass) / 4;
    for (int scale = 0; scale < kScales && options.Bool("scale_maps"); ++scale)
      add(absl::StrCat("cambi_scale_", scale), scale, ceiling);
    if (drawn_.size() == before || std::exchange(pass.with_maps, true)) return;
    for (Scale& scale : pass.scales) {
      scale.map_offset = needs_.sums.pair / sizeof(float);
      needs_.sums.pair += Aligned(sizeof(float) * scale.width * scale.height, sizeof(Sums));
    }
  }

  static int WindowArea(const Arguments& pass) {
    return (2 * pass.radius + 1) * (2 * pass.radius + 1);
  }

  // What the options say, or else the rendition's own size. It is never above the frame's.
  Size EncodedSize(const Options& options) {
    const auto fits = [this](Size size) {
      return size.area() > 0 && size.width <= format_.size.width &&
             size.height <= format_.size.height;
    };
    const Size given = {options.Int("enc_width"), options.Int("enc_height")};
    if (fits(given)) return given;
    if (given != Size{})
      needs_.warnings.push_back(
          "cambi ignores enc_width and enc_height unless both are given, and fit frames of " +
          ToString(format_.size));
    return fits(encoded_.size) ? encoded_.size : format_.size;
  }

  absl::StatusOr<int> PassFor(Variant variant, int window_size) {
    const auto [width, height] = variant.size;
    if (std::max(width, height) < kLeastLongSide)
      return Invalid("it needs a width or height of at least ", kLeastLongSide, ", not ",
                     ToString(variant.size), "; scale the inputs up");
    const int window = window_size * (width + height) / 6000;
    variant.window = (variant.halved ? (window + 1) / 2 : window) | 1;
    if (variant.window / 2 > kMaxRadius) {
      return Invalid("at ", ToString(variant.size), " its window is ", variant.window,
                     " wide, above the limit of ", 2 * kMaxRadius + 1,
                     "; set cambi_high_res_speedup=1080, or lower window_size");
    }
    const int pass = Intern(variants_, variant);
    if (passes_.size() < variants_.size()) passes_.push_back(MakePass(variant));
    return pass;
  }

  Arguments MakePass(const Variant& variant) {
    Size size = variant.size;
    const int blocks = std::max(size.width / 64 * (size.height / 64), 1);
    size_t& sums_bytes = variant.of_reference ? needs_.sums.reference : needs_.sums.pair;
    Arguments pass = {.of_reference = variant.of_reference,
                      .depth = format_.depth,
                      .input_pitch = format_.size.width,
                      .size = size,
                      .resampled = size != format_.size,
                      .dithered = variant.dithered,
                      .halved = variant.halved,
                      .mask_threshold = (15 + 3 * CeilLog2(blocks)) / 2,
                      .radius = variant.window / 2,
                      .steps = variant.steps,
                      .lowest_level = kTopLevel,
                      .reciprocals_offset = reciprocals_offset_,
                      .first_sums = static_cast<int>(sums_bytes / sizeof(Sums))};
    sums_bytes += kScales * sizeof(Sums);
    if (pass.resampled) {
      pass.columns_offset =
          needs_.AddConstants<int32_t>(PickedSamples(format_.size.width, size.width));
      pass.rows_offset =
          needs_.AddConstants<int32_t>(PickedSamples(format_.size.height, size.height));
    }
    for (int d = 1; d <= variant.steps; ++d) {
      // That the number of steps counts here is libvmaf's quirk.
      const int lowest =
          LeastBrightLevel(variant.curve, variant.least_luminance) - variant.steps - d + 1;
      const int highest = HighestVisibleLevel(variant.curve, d, variant.least_change);
      pass.step[d - 1] = {static_cast<int16_t>(lowest), static_cast<int16_t>(highest),
                          static_cast<int16_t>(StepWeight(d))};
      pass.lowest_level = std::min(pass.lowest_level, lowest);
      pass.highest_level = std::max(pass.highest_level, highest);
    }
    size_t scratch = 0;
    const auto take = [&scratch](size_t bytes) {
      return std::exchange(scratch, scratch + Aligned(bytes));
    };
    for (int index = 0; index < kScales; ++index) {
      if (index > 0 || variant.halved) size = {(size.width + 1) / 2, (size.height + 1) / 2};
      const size_t pitch = Aligned(size.width, 32);
      const size_t plane_bytes = sizeof(uint16_t) * pitch * size.height;
      pass.scales[index] = {size.width,
                            size.height,
                            static_cast<int>(pitch),
                            std::max(static_cast<uint32_t>(variant.share * size.area()), 1u),
                            take(plane_bytes),
                            take(plane_bytes),
                            take(sizeof(float) * size.area())};
    }
    size_t& scratch_bytes = variant.of_reference ? needs_.scratch.reference : needs_.scratch.pair;
    scratch_bytes = std::max(scratch_bytes, scratch);
    return pass;
  }

  static double Pool(const Arguments& pass, const Sums* sums) {
    double score = 0;
    for (int scale = 0; scale < kScales; ++scale) {
      score += (16 >> scale) *
               (static_cast<double>(static_cast<uint64_t>(sums[pass.first_sums + scale].total)) *
                0x1p-24 / pass.scales[scale].wanted);
    }
    return score / WindowArea(pass);
  }

  Format format_;
  Format encoded_;
  size_t reciprocals_offset_;
  std::vector<Settings> settings_;
  std::vector<Variant> variants_;
  std::vector<Arguments> passes_;
  std::vector<Drawn> drawn_;
};

}  // namespace

extern const Metric kMetric = {
    "cambi", kOptions, kKernels, 1, Outputs, PlanEach<Plan>, /*reads_encoded_format=*/true};

}  // namespace vmafd::cambi
