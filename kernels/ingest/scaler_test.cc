#include "kernels/ingest/scaler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "gmock/gmock.h"

namespace vmafd::ingest {
namespace {

constexpr std::pair<int, int> kSides[] = {{270, 1080}, {1280, 1920}, {1920, 854},
                                          {3840, 100}, {1, 9},       {2, 7},
                                          {9, 1},      {1079, 1080}, {16384, 3}};

double Kernel(Scaler scaler, double x) {
  constexpr double kA = -0.6;
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  };
  if (scaler == Scaler::kLanczos) return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  if (x < 1) return (kA + 2) * x * x * x - (kA + 3) * x * x + 1;
  return x < 2 ? kA * (x * x * x - 5 * x * x + 8 * x - 4) : 0;
}

TEST(ScalerTest, WeightsFollowTheKernelAndSumToOne) {
  for (const Scaler scaler : {Scaler::kBicubic, Scaler::kLanczos}) {
    for (const auto& [from, to] : kSides) {
      const AxisFilter filter = MakeAxisFilter(scaler, from, to);
      const double step = static_cast<double>(from) / to;
      const double width = std::max(step, 1.0);
      for (int i = 0; i < to; ++i) {
        const double centre = (i + 0.5) * step - 0.5;
        std::vector<double> ideal(from);
        for (int j = static_cast<int>(centre - 3 * width) - 1; j <= centre + 3 * width; ++j)
          ideal[std::clamp(j, 0, from - 1)] += Kernel(scaler, std::abs(j - centre) / width);
        const double total = std::accumulate(ideal.begin(), ideal.end(), 0.0);
        const auto weights = std::span(filter.weights).subspan(i * filter.taps, filter.taps);
        ASSERT_EQ(std::accumulate(weights.begin(), weights.end(), 0), 1 << kWeightBits);
        ASSERT_GE(filter.first[i], 0);
        ASSERT_LE(filter.first[i] + filter.taps, from);
        for (int k = 0; k < filter.taps; ++k)
          ASSERT_NEAR(weights[k], ideal[filter.first[i] + k] / total * (1 << kWeightBits), 1.01)
              << from << " to " << to << " at " << i;
      }
    }
  }
}

TEST(ScalerTest, AnEqualSizeCopies) {
  const AxisFilter filter = MakeAxisFilter(Scaler::kLanczos, 3, 3);
  EXPECT_THAT(filter.first, testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(filter.weights, testing::ElementsAre(16384, 16384, 16384));
}

// The digests come from a program written from docs/conversion.md.
TEST(ScalerTest, KeepsItsBits) {
  for (const auto& [scaler, expected] :
       {std::pair{Scaler::kBicubic, 3617447421u}, {Scaler::kLanczos, 887280205u}}) {
    uint32_t digest = 0;
    for (const auto& [from, to] : kSides) {
      const AxisFilter filter = MakeAxisFilter(scaler, from, to);
      for (int i = 0; i < to * filter.taps; ++i) {
        if (filter.weights[i] != 0)
          digest = (digest * 31 + filter.first[i / filter.taps] + i % filter.taps) * 31 +
                   filter.weights[i];
      }
    }
    EXPECT_EQ(digest, expected);
  }
}

}  // namespace
}  // namespace vmafd::ingest
