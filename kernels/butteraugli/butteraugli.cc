// Butteraugli, by Jyrki Alakuijala: a distance for each pixel, at which 1 is just visible.

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/butteraugli/butteraugli_kernels.h"
#include "kernels/planes/planning.h"

namespace vmafd::butteraugli {
namespace {

constexpr int kMinSide = 8;
constexpr std::array<double, kBlurs> kDeviations = {1.2, 1.56416328, 2.7, 3.22489901, 7.15593339};

constexpr OptionSpec kOptions[] = {{"intensity_target", nullptr, OptionSpec::kReal, 80, 1, 10000},
                                   kMapOption,
                                   planes::kRgbMatrixOption};

std::vector<Output> Outputs(const Options&, const Format&) {
  return {{"butteraugli_max"}, {"butteraugli_3norm"}};
}

// From the centre on.
std::vector<float> TapsOf(Blur blur) {
  const auto weight = [blur](int i) {
    return std::exp(-i * i / (2 * kDeviations[blur] * kDeviations[blur]));
  };
  double total = 0;
  for (int i = -RadiusOf(blur); i <= RadiusOf(blur); ++i) total += weight(i);
  std::vector<float> taps(RadiusOf(blur) + 1);
  for (int i = 0; i <= RadiusOf(blur); ++i) taps[i] = static_cast<float>(weight(i) / total);
  return taps;
}

// For each place of a line, 1 over the sum of the taps that fall inside. Places up to `padded` get
// 0.
void AppendFactors(std::span<const float> taps, int length, int padded,
                   std::vector<float>& factors) {
  const int radius = static_cast<int>(taps.size()) - 1;
  for (int place = 0; place < length; ++place) {
    double inside = 0;
    for (int i = std::max(-radius, -place); i <= std::min(radius, length - 1 - place); ++i)
      inside += taps[Magnitude(i)];
    const bool is_whole = place >= radius && place + radius < length;
    factors.push_back(is_whole ? 1 : static_cast<float>(1 / inside));
  }
  factors.resize(factors.size() + padded - length);
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    arguments_.pictures[0] = planes::InputColours(format_, planes::Home::kReference);
    arguments_.pictures[1] = planes::InputColours(format_, planes::Home::kDistorted);
    needs_.AddConstants<float>(planes::SrgbCurve());
    needs_.sums.pair = sizeof(Sums);
    AddLevel(format_.size);
    const Size half = {(format_.size.width + 1) / 2, (format_.size.height + 1) / 2};
    if (std::min(half.width, half.height) >= kMinSide) AddLevel(half);
  }

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    arguments_.matrix = planes::MakeRgbMatrix(instance.options);
    arguments_.intensity = static_cast<float>(instance.options.Real("intensity_target"));
    arguments_.with_map = instance.options.Bool("map");
    if (arguments_.with_map) {
      needs_.maps.push_back({"butteraugli", format_.size});
      needs_.sums.pair += sizeof(float) * arguments_.levels[0].pitch * format_.size.height;
    }
    return planes::AskForChroma(format_, needs_);
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    for (; arguments.rendition < arguments.batch.renditions; ++arguments.rendition)
      VMAFD_LAUNCH(Analyse, launcher, arguments);
  }

  // libjxl's "3-norm" is the mean of the 3-, 6- and 12-norms.
  void Score(int, const SumsWindow& window, std::span<double> outputs) const override {
    const Sums& sums = *window.pair<Sums>(window.frame());
    const double peak = std::bit_cast<float>(sums.peak);
    double norms = 0;
    for (int i = 0; i < 3; ++i) {
      const double mean = static_cast<double>(sums.powers[i]) * kUnit / format_.size.area();
      norms += peak * std::pow(mean, 1.0 / (3 << i));
    }
    outputs[0] = peak;
    outputs[1] = norms / 3;
  }

  void Draw(int, const SumsWindow& window, std::span<float> pixels) const override {
    const auto* distances = reinterpret_cast<const float*>(window.pair<Sums>(window.frame()) + 1);
    const auto [width, height] = format_.size;
    for (int y = 0; y < height; ++y)
      std::copy_n(distances + y * arguments_.levels[0].pitch, width, pixels.begin() + y * width);
  }

 private:
  void AddLevel(Size size) {
    const int pitch = static_cast<int>(Aligned(size.width, 32));
    std::vector<float> factors;
    for (const Blur blur : {kBlur5, kBlur7, kBlur13, kBlur15, kBlur33}) {
      const std::vector<float> taps = TapsOf(blur);
      std::ranges::copy(taps, arguments_.taps + Arguments::FirstTap(blur));
      AppendFactors(taps, size.width, pitch, factors);
      AppendFactors(taps, size.height, size.height, factors);
    }
    arguments_.levels[arguments_.level_count++] = {size, pitch, needs_.scratch.reference,
                                                   needs_.AddConstants<float>(factors)};
    needs_.scratch.reference += Aligned(sizeof(float) * 2 * kSlots * pitch * size.height);
  }

  Format format_;
  Arguments arguments_{};
};

}  // namespace

extern const Metric kMetric = {"butteraugli", kOptions, kKernels,
                               kMinSide,      Outputs,  PlanEach<Plan>};

}  // namespace vmafd::butteraugli
