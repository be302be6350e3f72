#include "kernels/cvvdp/heat_map.h"

#include <algorithm>
#include <cmath>

#include "kernels/cvvdp/vision.h"

namespace vmafd::cvvdp {
namespace {

double Fourth(double value) { return value * value * (value * value); }

// The soft 4-norm of a pixel's channels, from their fourth powers.
double Norm(double of_sustained, double of_transient, bool is_still) {
  const double sum = is_still ? Fourth(kStillWeight) * of_sustained
                              : of_sustained + Fourth(kTransientWeight) * of_transient;
  return std::sqrt(std::sqrt(sum + kSoftness)) - std::sqrt(std::sqrt(kSoftness));
}

// Place `i` of a line at twice its length, as the pyramid expands it.
template <typename Value>
double Expanded(int i, int length, Value value) {
  const double at = value(i / 2);
  const double after = value(std::min(i / 2 + 1, length - 1));
  return i % 2 == 1 ? 0.5 * (at + after) : 0.1 * (value(std::max(i / 2 - 1, 0)) + after) + 0.8 * at;
}

}  // namespace

void DrawHeatMap(const Arguments& arguments, const float* sums, const BaseDifferences& base,
                 bool is_still, std::span<float> pixels) {
  std::vector<float> total(base[0].size());
  for (size_t i = 0; i < total.size(); ++i) {
    const auto fourth = [&](int channel) {
      return Fourth(kBaseWeights[channel] * base[channel][i]);
    };
    total[i] =
        static_cast<float>(Norm(fourth(0) + fourth(1) + fourth(2), fourth(kTransient), is_still));
  }
  for (int band = arguments.bands - 1; band >= 0; --band) {
    const Level& level = arguments.levels[band];
    const Size coarse = arguments.levels[band + 1].size;
    std::vector<float> finer;
    finer.reserve(level.size.area());
    for (int y = 0; y < level.size.height; ++y) {
      const float* own = sums + level.map_offset + y * level.pitch;
      for (int x = 0; x < level.size.width; ++x) {
        const double below = Expanded(x, coarse.width, [&](int column) {
          return Expanded(y, coarse.height,
                          [&](int row) { return total[row * coarse.width + column]; });
        });
        // All bands but the first have had their contrasts doubled.
        finer.push_back(static_cast<float>(below + Norm(own[x], own[x + level.area()], is_still) /
                                                       (band == 0 ? 1 : 2)));
      }
    }
    total = std::move(finer);
  }
  std::ranges::transform(total, pixels.begin(), [](double difference) {
    return static_cast<float>(1 - JodOf(difference) / 10);
  });
}

}  // namespace vmafd::cvvdp
