// PSNR-HVS: errors of DCT coefficients, weighted by sensitivity, less what texture masks.

#include <cmath>

#include "kernels/planes/planning.h"
#include "kernels/psnr_hvs/psnr_hvs_kernels.h"

namespace vmafd::psnr_hvs {
namespace {

// For each plane, the upper triangle of a symmetric table, row by row.
constexpr float kSensitivity[3][kSide * (kSide + 1) / 2] = {
    {1.6193873005f,   2.2901594831f,   2.08509755623f,  1.48366094411f,  1.00227514334f,
     0.678296995242f, 0.466224900598f, 0.3265091542f,   1.94321815382f,  2.04793073064f,
     1.68731108984f,  1.2305666963f,   0.868920337363f, 0.61280991668f,  0.436405793551f,
     1.34329019223f,  1.09205635862f,  0.875748795257f, 0.670882927016f, 0.501731932449f,
     0.372504254596f, 0.772819797575f, 0.605636379554f, 0.48309405692f,  0.380429446972f,
     0.295774038565f, 0.448996256676f, 0.352889268808f, 0.283006984131f, 0.226951348204f,
     0.27032073436f,  0.215017739696f, 0.17408067321f,  0.168869545842f, 0.136153931001f,
     0.109083846276f},
    {1.91113096927f,  2.46074210438f,  1.18284184739f,  1.14982565193f,  1.05017074788f,
     0.898018824055f, 0.74725392039f,  0.615105596242f, 1.58529308355f,  1.21363250036f,
     1.38190029285f,  1.33100189972f,  1.17428548929f,  0.996404342439f, 0.830890433625f,
     0.978712413627f, 1.02624506078f,  1.03145147362f,  0.960060382087f, 0.849823426169f,
     0.731221236837f, 0.861317501629f, 0.801821139099f, 0.751437590932f, 0.685398513368f,
     0.608694761374f, 0.676555426187f, 0.605503172737f, 0.55002013668f,  0.495804539034f,
     0.514674450957f, 0.454353482512f, 0.407050308965f, 0.389234902883f, 0.342353999733f,
     0.295530605237f},
    {2.03871978502f,  2.62502345193f,  1.26180942886f,  1.11019789803f,  1.01397751469f,
     0.867069376285f, 0.721500455585f, 0.593906509971f, 1.69112867013f,  1.17180569821f,
     1.3342742857f,   1.28513006198f,  1.13381474809f,  0.962064122248f, 0.802254508198f,
     0.944981930573f, 0.990876405848f, 0.995903384143f, 0.926972725286f, 0.820534991409f,
     0.706020324706f, 0.831632933426f, 0.77418706195f,  0.725539939514f, 0.661776842059f,
     0.587716619023f, 0.653238524286f, 0.584635025748f, 0.531064164893f, 0.478717061273f,
     0.496936637883f, 0.438694579826f, 0.393021669543f, 0.375820256136f, 0.330555063063f,
     0.285345396658f}};

std::vector<Output> Outputs(const Options&, const Format&) {
  return {{"psnr_hvs_y"}, {"psnr_hvs_cb"}, {"psnr_hvs_cr"}, {"psnr_hvs"}};
}

std::vector<Weight> MakeWeights() {
  std::vector<Weight> weights(3 * kTerms);
  for (int plane = 0; plane < 3; ++plane) {
    const float* sensitivity = kSensitivity[plane];
    for (int i = 0; i < kSide; ++i) {
      for (int j = i; j < kSide; ++j, ++sensitivity) {
        const double root = *sensitivity * 0.3885746225901003;
        weights[plane * kTerms + i * kSide + j] = weights[plane * kTerms + j * kSide + i] = {
            *sensitivity, static_cast<float>(root * root)};
      }
    }
  }
  return weights;
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    for (int plane = 0; plane < 3; ++plane) {
      arguments_.planes[0][plane] = planes::InputPlane(format_, planes::Home::kReference, plane);
      arguments_.planes[1][plane] = planes::InputPlane(format_, planes::Home::kDistorted, plane);
    }
    needs_.AddConstants<Weight>(MakeWeights());
    needs_.sums.pair = 3 * sizeof(float);
    if (!target.on_gpu) return;
    needs_.cells.pair = 3 * sizeof(float) * arguments_.runs_for_each_plane();
    needs_.scratch.pair = sizeof(Group) * arguments_.first_group(3);
  }

  absl::Status Add(const Instance&) {
    VMAFD_RETURN_IF_ERROR(planes::AskForChroma(format_, needs_));
    if (format_.depth > 12) return Invalid("it takes at most 12 bits, not ", format_.depth);
    if (arguments_.blocks(1) > 0) return absl::OkStatus();
    return Invalid("it needs frames of at least ",
                   ToString(Size{kSide << format_.shift_x(1), kSide << format_.shift_y(1)}),
                   ", not ", ToString(format_.size), "; scale the inputs up");
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    VMAFD_LAUNCH(AddErrors, launcher, arguments);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const int peak = (1 << format_.depth) - 1;
    for (int plane = 0; plane < 3; ++plane) {
      outputs[plane] = sums.pair<float>(sums.frame())[plane] /
                       static_cast<float>(kTerms * arguments_.blocks(plane)) /
                       static_cast<float>(peak * peak);
    }
    outputs[3] = 0.8 * outputs[0] + 0.1 * (outputs[1] + outputs[2]);
    for (double& output : outputs) output = -10 * std::log10(output);
  }

 private:
  Format format_;
  Arguments arguments_{};
};

}  // namespace

extern const Metric kMetric = {"psnr_hvs", {}, kKernels, 1, Outputs, PlanEach<Plan>};

}  // namespace vmafd::psnr_hvs
