// XPSNR, by Christian Helmrich and others: a PSNR in which a block's error counts less the busier
// the reference is there. The arithmetic and its quirks are those of FFmpeg's filter.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/metric.h"
#include "kernels/xpsnr/xpsnr_kernels.h"

namespace vmafd::xpsnr {
namespace {

constexpr OptionSpec kOptions[] = {
    {"frame_rate", nullptr, OptionSpec::kReal, 0, 0, std::numeric_limits<float>::max()}};

constexpr std::array kPlaneNames = {"y", "cb", "cr"};
constexpr double kPixelsOf2160p = 3840 * 2160;
constexpr int64_t kMostPixelsSmoothed = 640 * 480;
constexpr int64_t kMostPixelsWithoutCells = 2048 * 1152;
constexpr double kLeastRateOfSecondOrder = 32;

std::vector<Output> Outputs(const Options&, const Format& format) {
  std::vector<Output> outputs(format.plane_count());
  for (int plane = 0; plane < format.plane_count(); ++plane)
    outputs[plane].name = absl::StrCat("xpsnr_", kPlaneNames[plane]);
  return outputs;
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : size_(target.format.size) {
    const Format& format = target.format;
    const double root_of_share = std::sqrt(size_.area() / kPixelsOf2160p);
    const int side = 4 * static_cast<int>(std::lround(32 * root_of_share));
    arguments_ = {.depth = format.depth,
                  .plane_count = format.plane_count(),
                  .across = side == 0 ? 1 : DivideUp(size_.width, side),
                  .down = side == 0 ? 1 : DivideUp(size_.height, side),
                  .step = side == 0 ? 0 : 1 + (size_.area() > kMostPixelsWithoutCells)};
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const Size size = format.plane_size(plane);
      const Size block = {side >> format.shift_x(plane), side >> format.shift_y(plane)};
      arguments_.planes[plane] = {
          static_cast<int>(format.plane_offset(plane) / format.sample_bytes()), size,
          side == 0 ? size : block};
      needs_.aggregates.push_back({absl::StrCat("axpsnr_", kPlaneNames[plane]),
                                   (1 << format.depth) - 1.0, size.area(),
                                   AggregateRule::kPsnrOfMeanRoot});
    }
    gain_ = side == 0 ? 1 : std::sqrt(std::ldexp(1, 2 * format.depth - 5) / root_of_share);
    needs_.reference_planes = needs_.distorted_planes = Planes::kAll;
    const size_t blocks = static_cast<size_t>(arguments_.across) * arguments_.down;
    needs_.sums = {blocks * sizeof(Activity), blocks * sizeof(Errors)};
  }

  // No option changes a name, so there is only ever one instance.
  absl::Status Add(const Instance& instance) {
    needs_.history = arguments_.order =
        instance.options.Real("frame_rate") < kLeastRateOfSecondOrder ? 1 : 2;
    if (!is_smoothed() || arguments_.across > 1) return absl::OkStatus();
    return Invalid("frames of ", ToString(size_),
                   " are a single block wide, which leaves every weight 0; scale the inputs up");
  }

  void Enqueue(Launcher& launcher) const override {
    Arguments arguments = arguments_;
    arguments.batch = launcher.batch();
    VMAFD_LAUNCH(AddBlocks, launcher, arguments);
  }

  void Score(int, const SumsWindow& sums, std::span<double> outputs) const override {
    const std::vector<double> weights = Weights(sums);
    for (int plane = 0; plane < arguments_.plane_count; ++plane) {
      const ClipTotal& total = needs_.aggregates[plane];
      outputs[plane] =
          AggregateOfMean(total.rule, total.peak * total.peak * total.samples_per_frame,
                          RootOfErrors(plane, weights, sums));
    }
  }

  double MeanTerm(int plane, const SumsWindow& sums) const override {
    return RootOfErrors(plane, Weights(sums), sums);
  }

 private:
  bool is_smoothed() const { return arguments_.step > 0 && size_.area() <= kMostPixelsSmoothed; }

  double RootOfErrors(int plane, std::span<const double> weights, const SumsWindow& sums) const {
    const Errors* errors = sums.pair<Errors>(sums.frame());
    double total = 0;
    for (const double weight : weights)
      total += static_cast<double>(errors++->of_plane[plane]) * weight;
    return std::sqrt(std::floor(total * gain_ + 0.5));
  }

  std::vector<double> Weights(const SumsWindow& sums) const {
    if (arguments_.step == 0) return {1};
    const Activity* activity = sums.reference<Activity>(sums.frame());
    std::vector<double> weights(static_cast<size_t>(arguments_.across) * arguments_.down);
    for (int i = 0; i < std::ssize(weights); ++i)
      weights[i] = Weight(activity[i], i % arguments_.across, i / arguments_.across);
    if (is_smoothed()) Smooth(weights);
    return weights;
  }

  double Weight(const Activity& activity, int column, int row) const {
    const int side = arguments_.planes[0].block.width;
    const int step = arguments_.step;
    const int width = std::min(side, size_.width - column * side);
    const int height = std::min(side, size_.height - row * side);
    const bool is_last_column = column == arguments_.across - 1;
    const int inner_width = width - step * ((column == 0) + is_last_column);
    const int inner_height = height - step * ((row == 0) + (row == arguments_.down - 1));
    // FFmpeg's quirks: a sliver has the weight 1, and a narrow last column no spatial activity.
    if (inner_width <= 0 || inner_height <= 0) return 1;
    const bool is_narrow = step == 2 && is_last_column && width <= 14;
    const double spatial = is_narrow ? 0 : static_cast<double>(activity.spatial);
    const double temporal = 2 * static_cast<double>(activity.temporal);
    return 1 / std::max(spatial / (inner_width * inner_height) + temporal / (width * height),
                        std::ldexp(1, arguments_.depth - 6));
  }

  // No block weighs more than the heaviest of those to its left, to its right and above it.
  void Smooth(std::vector<double>& weights) const {
    const std::vector<double> plain = weights;
    const int across = arguments_.across;
    // The last block of a single row keeps its weight.
    const int count = static_cast<int>(weights.size()) - (arguments_.down == 1);
    for (int i = 0; i < count; ++i) {
      weights[i] = std::min(plain[i], std::max({i % across > 0 ? plain[i - 1] : 0,
                                                i % across < across - 1 ? plain[i + 1] : 0,
                                                i >= across ? weights[i - across] : 0}));
    }
  }

  Size size_;
  double gain_;
  Arguments arguments_;
};

}  // namespace

extern const Metric kMetric = {"xpsnr", kOptions, kKernels, 1, Outputs, PlanEach<Plan>};

}  // namespace vmafd::xpsnr
