// The GPU's ways around doubles in ADM, against libvmaf's arithmetic.

#include "kernels/adm/adm_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "gtest/gtest.h"

namespace vmafd::adm {
namespace {

bool SameDirectionInDoubles(int64_t o_h, int64_t o_v, int64_t t_h, int64_t t_v) {
  const double p = static_cast<float>(o_h * t_h + o_v * t_v);
  const double u = static_cast<float>(o_h * o_h + o_v * o_v);
  const double v = static_cast<float>(t_h * t_h + t_v * t_v);
  return p >= 0 && p * p >= kCosSquaredOfOneDegree * u * v;
}

TEST(AdmMathTest, DirectionsAreComparedAsInDoubles) {
  constexpr double kDegree = std::numbers::pi / 180;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  std::uniform_real_distribution<double> either_way(-1, 1);
  constexpr int kTrials = 1'000'000;
  int aligned = 0;
  for (int i = 0; i < kTrials; ++i) {
    const double angle = either_way(random) * 180 * kDegree;
    // From any angle apart to one degree within a float's last place.
    const double apart = kDegree * (1 + std::ldexp(either_way(random), 8 - i % 23));
    const auto part = [](double share, int bits) {
      return static_cast<int32_t>(std::ldexp(share, bits));
    };
    const int32_t o[] = {part(std::cos(angle), i % 31), part(std::sin(angle), i % 31)};
    const int32_t t[] = {part(std::cos(angle + apart), i % 29),
                         part(std::sin(angle + apart), i % 29)};
    const bool expected = SameDirectionInDoubles(o[0], o[1], t[0], t[1]);
    ASSERT_EQ(SameDirection<int64_t>(o[0], o[1], t[0], t[1]), expected)
        << o[0] << " " << o[1] << " " << t[0] << " " << t[1];
    aligned += expected;
  }
  EXPECT_GT(aligned, kTrials / 4);
  EXPECT_LT(aligned, kTrials * 3 / 4);
}

TEST(AdmMathTest, AWholeLimitIsAppliedAsInDoubles) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  for (int value = 1; value <= 100; ++value) {
    const GainLimit limit = GainLimit::Of(value);
    for (int i = 0; i < 10'000; ++i) {
      const auto size = static_cast<uint32_t>(random() >> (1 + i % 31));
      const auto most = static_cast<uint32_t>(i % 7 == 0 ? INT32_MAX : random() >> (1 + i % 29));
      ASSERT_EQ(limit.Apply</*kWhole=*/true>(size, most),
                std::min(int64_t{size} * value, int64_t{most}));
    }
  }
}

}  // namespace
}  // namespace vmafd::adm
