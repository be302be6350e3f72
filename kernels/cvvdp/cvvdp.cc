// ColorVideoVDP, by Mantiuk and others: how visible the differences of two videos are on a display,
// in JOD. 10 means not at all, and three viewers in four prefer a picture that is 1 higher.

#include <algorithm>
#include <cmath>

#include "kernels/cvvdp/cvvdp_kernels.h"
#include "kernels/cvvdp/heat_map.h"
#include "kernels/cvvdp/vision.h"

namespace vmafd::cvvdp {
namespace {

constexpr OptionSpec kOptions[] = {
    light::kDisplayOption,   {"frame_rate", nullptr, OptionSpec::kReal, 0, 1, 240},
    light::kFullRangeOption, kMapOption,
    light::kMatrixOption,    light::kPrimariesOption,
    light::kTransferOption};

std::vector<Output> Outputs(const Options&, const Format&) { return {{"cvvdp"}, {"cvvdp_q"}}; }

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format), table_(target.sensitivities) {
    needs_.history_needs_no_sums = true;
    // A stream of one frame is a still picture, so the first frame waits for news of a second.
    needs_.warm_up = 1;
    needs_.aggregates.push_back({"cvvdp_jod", 10, 1, AggregateRule::kJod});
    arguments_.masking = MakeMasking();
  }

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    if (options.Real("frame_rate") == 0)
      return Invalid(
          "it needs the frame rate, which the input does not state; set frame_rate=RATE");
    VMAFD_ASSIGN_OR_RETURN(const light::Viewing viewing,
                           light::PlanViewing(format_, options, needs_));
    arguments_.model = viewing.model;
    const light::Matrix to_opponent = ToOpponent(viewing.to_xyz);
    for (int i = 0; i < 9; ++i)
      arguments_.to_opponent[i / 3][i % 3] = static_cast<float>(to_opponent[i / 3][i % 3]);
    const std::vector<float> taps = TemporalTaps(options.Real("frame_rate"));
    needs_.history = arguments_.history = static_cast<int>(taps.size()) / kChannels - 1;
    arguments_.taps_offset = needs_.AddConstants<float>(taps);
    const std::vector<double> frequencies =
        BandFrequencies(format_.size, viewing.pixels_per_degree);
    sensitivities_ = SensitivityRows(std::exchange(table_, {}), frequencies);
    arguments_.sensitivities_offset = needs_.AddConstants<float>(sensitivities_);
    arguments_.bands = static_cast<int>(frequencies.size()) - 1;
    arguments_.with_map = options.Bool("map");
    if (arguments_.with_map) needs_.maps.push_back({"cvvdp", format_.size});
    PlaceLevels();
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    for (; arguments.rendition < arguments.batch.renditions; ++arguments.rendition)
      VMAFD_LAUNCH(Analyse, launcher, arguments);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const double difference = PooledDifference(sums);
    outputs[0] = IsStill(sums) ? AggregateOfMean(AggregateRule::kJod, 0, MeanTerm(0, sums))
                               : JodOf(difference);
    outputs[1] = difference;
  }

  // A still picture's aggregate is its own score, so its term undoes the root that pooling takes.
  double MeanTerm(int, const SumsWindow& sums) const override {
    const double difference = PooledDifference(sums);
    return IsStill(sums) ? difference * (difference + 2 * std::sqrt(kSoftness))
                         : SoftPower(difference, 2);
  }

  void Draw(int, const SumsWindow& sums, std::span<float> pixels) const override {
    DrawHeatMap(arguments_, sums.pair<float>(sums.frame()), DifferencesOfBase(sums), IsStill(sums),
                pixels);
  }

 private:
  static bool IsStill(const SumsWindow& sums) { return sums.frame_count() == 1; }

  void PlaceLevels() {
    const auto take = [](size_t& bytes, size_t floats) {
      return static_cast<uint32_t>(std::exchange(bytes, bytes + floats * sizeof(float)) /
                                   sizeof(float));
    };
    needs_.sums.pair = sizeof(BandSums);
    Size size = format_.size;
    for (Level& level : std::span(arguments_.levels, arguments_.bands + 1)) {
      level = {size, static_cast<int>(Aligned(size.width, 32))};
      size = {(size.width + 1) / 2, (size.height + 1) / 2};
    }
    Level& base = arguments_.levels[arguments_.bands];
    base.offset = take(needs_.sums.pair, kChannels * base.area());
    needs_.sums.reference = needs_.sums.pair;
    for (Level& level : std::span(arguments_.levels, arguments_.bands)) {
      level.offset = take(needs_.scratch.reference, kGroups * kChannels * level.area());
      if (arguments_.with_map) level.map_offset = take(needs_.sums.pair, 2 * level.area());
    }
  }

  // The base band has no masking, and each picture's background is its mean.
  BaseDifferences DifferencesOfBase(const SumsWindow& sums) const {
    const Level& base = arguments_.levels[arguments_.bands];
    const float* const pictures[] = {sums.reference<float>(sums.frame()) + base.offset,
                                     sums.pair<float>(sums.frame()) + base.offset};
    const auto value = [&](int picture, int channel, int i) -> double {
      return pictures[picture][channel * base.area() + i / base.size.width * base.pitch +
                               i % base.size.width];
    };
    const int count = static_cast<int>(base.size.area());
    double backgrounds[2] = {};
    for (int picture = 0; picture < 2; ++picture) {
      for (int i = 0; i < count; ++i) backgrounds[picture] += std::max(value(picture, 0, i), 0.01);
      backgrounds[picture] /= count;
    }
    BaseDifferences differences;
    for (int channel = 0; channel < kChannels; ++channel) {
      const double sensitivity = SensitivityAt(
          &sensitivities_[(arguments_.bands * kChannels + channel) * kRowLength], backgrounds[0]);
      for (int i = 0; i < count; ++i) {
        const auto contrast = [&](int picture) {
          return std::min(value(picture, channel, i) / backgrounds[picture], 1000.0);
        };
        differences[channel].push_back(std::abs(contrast(0) - contrast(1)) * sensitivity);
      }
    }
    return differences;
  }

  double PooledDifference(const SumsWindow& sums) const {
    const BandSums& squares = *sums.pair<BandSums>(sums.frame());
    const BaseDifferences base = DifferencesOfBase(sums);
    double of_channels = 0;
    for (int channel = 0; channel < (IsStill(sums) ? kTransient : kChannels); ++channel) {
      double of_bands = 0;
      const auto add = [&](double weight, double sum, int64_t pixels) {
        of_bands += SoftPower(kChannelWeights[channel] * weight * SoftPower(sum / pixels, 0.5), 4);
      };
      for (int band = 0; band < arguments_.bands; ++band) {
        add(1, static_cast<double>(static_cast<uint64_t>(squares[band][channel])) * kUnit,
            arguments_.levels[band].size.area());
      }
      double of_base = 0;
      for (const double difference : base[channel])
        of_base += difference * (difference + 2 * kSoftness);
      add(kBaseWeights[channel], of_base, std::ssize(base[channel]));
      of_channels += SoftPower(SoftPower(of_bands, 0.25), 4);
    }
    return SoftPower(of_channels, 0.25) * (IsStill(sums) ? kStillWeight : 1);
  }

  Format format_;
  // Valid only while the plan is made.
  std::span<const double> table_;
  std::vector<float> sensitivities_;
  Arguments arguments_{};
};

}  // namespace

extern const Metric kMetric = {.name = "cvvdp",
                               .options = kOptions,
                               .kernels = kKernels,
                               .min_side = 8,
                               .outputs = Outputs,
                               .plan = PlanEach<Plan>,
                               .reads_sensitivities = true};

}  // namespace vmafd::cvvdp
