#include "kernels/cambi/visibility.h"

#include <algorithm>
#include <cmath>

#include "kernels/cambi/cambi_kernels.h"

namespace vmafd::cambi {
namespace {

constexpr int kBlack = 64;
constexpr int kWhite = 940;

double Luminance(Curve curve, int level) {
  const double x =
      static_cast<double>(std::clamp(level, kBlack, kWhite) - kBlack) / (kWhite - kBlack);
  if (curve == Curve::kPq) {
    const double p = std::pow(x, 1 / 78.84375);
    return 10000 *
           std::pow(std::max(p - 0.8359375, 0.0) / (18.8515625 - 18.6875 * p), 1 / 0.1593017578125);
  }
  const double black = std::pow(0.01, 1 / 2.4);
  const double range = std::pow(300, 1 / 2.4) - black;
  return std::pow(range, 2.4) * std::pow(x + black / range, 2.4);
}

}  // namespace

int HighestVisibleLevel(Curve curve, int step, double threshold) {
  const auto visible = [&](int level) {
    return Luminance(curve, level + step) - Luminance(curve, level) >
           threshold * Luminance(curve, level);
  };
  int low = kBlack;
  int high = kWhite - 1 - step;
  if (!visible(low)) return 0;
  if (!visible(low + 1)) return low;
  if (visible(high)) return visible(high + 1) ? 1023 : high;
  while (true) {
    const int middle = (low + high) / 2;
    if (visible(middle) && !visible(middle + 1)) return middle;
    (visible(middle) ? low : high) = middle;
  }
}

int LeastBrightLevel(Curve curve, double luminance) {
  int level = kBlack;
  while (level < kWhite && Luminance(curve, level) < luminance) ++level;
  return level == kBlack ? 0 : level;
}

int StepWeight(int step) {
  constexpr std::array kFirstSteps = {1, 2, 3, 4, 6, 8, 12, 16, 23};
  return static_cast<int>(std::ranges::upper_bound(kFirstSteps, step) - kFirstSteps.begin());
}

const std::vector<float>& Reciprocals() {
  static const std::vector<float> table = [] {
    std::vector<float> values((2 * kMaxRadius + 1) * (2 * kMaxRadius + 1) + 1);
    for (size_t i = 1; i < values.size(); ++i) values[i] = 1 / static_cast<float>(i);
    // libvmaf's table went through nine decimal digits, which moved these by one place.
    for (const int i : {82, 83, 244, 488, 564, 614, 664, 1419, 1699, 1906, 2443, 2740, 3812, 4130})
      values[i] = std::nextafter(values[i], 1.0f);
    for (const int i :
         {504,  510,  528,  749,  760,  892,  2040, 2071, 2112, 2223, 2555, 2927, 3285, 3515,
          3525, 3705, 3795, 3797, 3837, 3885, 4033, 4080, 4091, 4095, 4142, 4203, 4218, 4224})
      values[i] = std::nextafter(values[i], 0.0f);
    return values;
  }();
  return table;
}

std::vector<int32_t> PickedSamples(int from, int to) {
  const auto ratio = static_cast<float>(static_cast<double>(from) / to);
  // The running sum's roundings are part of the definition.
  auto place = static_cast<float>(ratio / 2 - 0.5);
  std::vector<int32_t> picked(to);
  for (int32_t& index : picked) {
    index = std::min(static_cast<int32_t>(std::trunc(place + 0.5)), from - 1);
    place += ratio;
  }
  return picked;
}

}  // namespace vmafd::cambi
