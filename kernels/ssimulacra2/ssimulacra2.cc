// SSIMULACRA2, by Jon Sneyers: three maps of errors in XYB, at six scales, under fitted weights.

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/planes/planning.h"
#include "kernels/ssimulacra2/ssimulacra2_kernels.h"

namespace vmafd::ssimulacra2 {
namespace {

constexpr int kMinSide = 8;

constexpr OptionSpec kOptions[] = {kMapOption, planes::kRgbMatrixOption};

constexpr double kWeights[kChannels][kScales][kSums] = {
    {{0, 0.0007376606707406586, 0, 0, 0.0007793481682867309, 0},
     {0, 0.0004371155730107379, 0, 1.1041726426657346, 0.00066284834129271, 0.00015231632783718752},
     {0, 0.0016406437456599754, 0, 1.8422455520539298, 11.441172603757666, 0},
     {0.0007989109436015163, 0.000176816438078653, 0, 1.8787594979546387, 10.94906990605142, 0},
     {0.0007289346991508072, 0.9677937080626833, 0, 0.00014003424285435884, 0.9981766977854967,
      0.00031949755934435053},
     {0.0004550992113792063, 0, 0, 0.0013648766163243398, 0, 0}},
    {{0, 0, 0, 7.466890328078848, 0, 17.445833984131262},
     {0.0006235601634041466, 0, 0, 6.683678146179332, 0.00037724407979611296, 1.027889937768264},
     {225.20515300849274, 0, 0, 19.213238186143016, 0.0011401524586618361, 0.001237755635509985},
     {176.39317598450694, 0, 0, 24.43300999870476, 0.28520802612117757, 0.0004485436923833408},
     {0, 0, 0, 34.77906344483772, 44.835625328877896, 0},
     {0, 0, 0, 0, 0, 0}},
    {{0, 0.0008680556573291698, 0, 0, 0, 0},
     {0, 0.0005313191874358747, 0, 0.00016533814161379112, 0, 0},
     {0, 0, 0, 0.0004179171803251336, 0.0017290828234722833, 0},
     {0.0020827005846636437, 0, 0, 8.826982764996862, 23.19243343998926, 0},
     {95.1080498811086, 0.9863978034400682, 0.9834382792465353, 0.0012286405048278493,
      171.2667255897307, 0.9807858872435379},
     {0, 0, 0, 0.0005130064588990679, 0, 0.00010854057858411537}}};

std::vector<Output> Outputs(const Options&, const Format&) { return {{"ssimulacra2"}}; }

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    arguments_.pictures[0] = planes::InputColours(format_, planes::Home::kReference);
    arguments_.pictures[1] = planes::InputColours(format_, planes::Home::kDistorted);
    const auto take = [this](size_t floats) {
      return std::exchange(needs_.scratch.reference,
                           needs_.scratch.reference + Aligned(floats * sizeof(float)));
    };
    auto [width, height] = format_.size;
    for (uint8_t scale = 0; scale < kScales && std::min(width, height) >= kMinSide; ++scale) {
      const size_t pitch = Aligned(width, 32);
      const Scale shape = {width, height, static_cast<int>(pitch),
                           take(2 * kChannels * pitch * height)};
      arguments_.scales[arguments_.scale_count++] = shape;
      // Y has the most work, so it starts first.
      for (const uint8_t channel : {1, 0, 2}) {
        const double* weights = kWeights[channel][scale];
        if (std::count(weights, weights + kSums, 0) == kSums) continue;
        const uint8_t blurs = weights[0] == 0 && weights[kMaps] == 0 ? kXX : kBlurs;
        const size_t blur_floats = target.on_gpu ? size_t{kTileStateFloats} * blurs *
                                                       shape.tiles_across() * shape.tiles_down()
                                                 : (blurs * kRingRows + kStateFloats) * pitch;
        arguments_.jobs[arguments_.job_count++] = {scale, channel, blurs, 0,
                                                   take(2 * kSums * pitch + blur_floats)};
      }
      width = (width + 1) / 2;
      height = (height + 1) / 2;
    }
    needs_.sums.pair = arguments_.job_count * kSums * sizeof(double);
    if (target.on_gpu) needs_.cells.pair = arguments_.counter_count() * sizeof(int);
    needs_.AddConstants<float>(planes::SrgbCurve());
  }

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    arguments_.matrix = planes::MakeRgbMatrix(instance.options);
    if (instance.options.Bool("map")) AddMap();
    return planes::AskForChroma(format_, needs_);
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    for (; arguments.rendition < arguments.batch.renditions; ++arguments.rendition)
      VMAFD_LAUNCH(Analyse, launcher, arguments);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    double terms[kChannels][kScales][kSums] = {};
    const double* total = sums.pair<double>(sums.frame());
    for (const Job& job : std::span(arguments_.jobs, arguments_.job_count)) {
      const Scale& shape = arguments_.scales[job.scale];
      for (int sum = 0; sum < kSums; ++sum) {
        const double mean = *total++ * (1.0 / (shape.width * shape.height));
        terms[job.channel][job.scale][sum] = kWeights[job.channel][job.scale][sum] *
                                             (sum < kMaps ? mean : std::sqrt(std::sqrt(mean)));
      }
    }
    double q = 0;
    for (int i = 0; i < kChannels * kScales; ++i) {
      for (const double term : terms[i / kScales][i % kScales]) q += term;
    }
    q *= 0.9562382616834844;
    const double p =
        2.326765642916932 * q - 0.020884521182843837 * q * q + 6.248496625763138e-05 * q * q * q;
    outputs[0] = p <= 0 ? 100 : 100 - 10 * std::pow(p, 0.6276336467831387);
  }

  // Each pixel's share of the weighted sum of norms, from which the score follows. An error's share
  // of a 4-norm goes by its fourth power.
  void Draw(int, const SumsWindow& sums, std::span<float> pixels) const override {
    const double* totals = sums.pair<double>(sums.frame());
    for (const Job& job : std::span(arguments_.jobs, arguments_.job_count)) {
      const Scale& shape = arguments_.scales[job.scale];
      const double* weights = kWeights[job.channel][job.scale];
      for (int map = 0; map < kMaps; ++map) {
        const double mean = totals[kMaps + map] / (shape.width * shape.height);
        const double root = std::sqrt(std::sqrt(mean));
        const double of_fourth = mean > 0 ? weights[kMaps + map] * root / mean : 0;
        const float* errors = sums.pair<float>(sums.frame()) + job.errors_offset +
                              (map == 0 ? 0 : shape.pitch * shape.height);
        auto pixel = pixels.begin();
        for (int y = 0; y < format_.size.height; ++y) {
          for (int x = 0; x < format_.size.width; ++x) {
            const double error = errors[(y >> job.scale) * shape.pitch + (x >> job.scale)];
            const double z = std::max(map == 2 ? -error : error, 0.0);
            *pixel++ += static_cast<float>(weights[map] * z + of_fourth * (z * z) * (z * z));
          }
        }
      }
      totals += kSums;
    }
  }

 private:
  void AddMap() {
    arguments_.with_map = true;
    needs_.maps.push_back({"ssimulacra2", format_.size});
    for (Job& job : std::span(arguments_.jobs, arguments_.job_count)) {
      const Scale& shape = arguments_.scales[job.scale];
      job.errors_offset = needs_.sums.pair / sizeof(float);
      needs_.sums.pair += 2 * sizeof(float) * shape.pitch * shape.height;
    }
  }

  Format format_;
  Arguments arguments_{};
};

}  // namespace

extern const Metric kMetric = {"ssimulacra2", kOptions, kKernels,
                               kMinSide,      Outputs,  PlanEach<Plan>};

}  // namespace vmafd::ssimulacra2
