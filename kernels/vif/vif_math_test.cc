// Slips in VIF's arithmetic that are too rare for any clip to show.

#include "kernels/vif/vif_math.h"

#include <cmath>
#include <random>

#include "gtest/gtest.h"
#include "tests/support/environment.h"

namespace vmafd::vif {

#if VMAFD_WITH_CUDA
int64_t NoiseOnGpu(int32_t a, int32_t b, int32_t c);
int64_t WrongChannelsOnGpu();
#else
int64_t NoiseOnGpu(int32_t, int32_t, int32_t) { return -1; }
int64_t WrongChannelsOnGpu() { return -1; }
#endif

namespace {

// Their residual is 1000, and 999 if the multiplication and the subtraction are fused.
constexpr int32_t kA = 621721437;
constexpr int32_t kB = 1225017560;
constexpr int32_t kC = 872707887;

// The compiler could fuse here, were it not told never to.
[[gnu::target("fma"), gnu::flatten]] uint32_t NoiseWhereFusingIsPossible() {
  const volatile int32_t a = kA;
  return FitChannel(a, kB, kC).noise;
}

int32_t Log(uint32_t value) { return BiasedLog(GetLogTable().data(), value) - kLogBias; }

TEST(VifMathTest, TheLogarithmIsLibvmafsTable) {
  int64_t sum = 0;
  for (uint32_t i = 32768; i < 65536; ++i) {
    sum += Log(i);
    ASSERT_EQ(Log(i), std::lround(2048 * double{static_cast<float>(std::log2(i))})) << i;
    // Only the top 16 bits count.
    for (int shift = 1; shift <= 16; ++shift)
      ASSERT_EQ(Log(((i + 1) << shift) - 1), Log(i) + 2048 * shift) << i;
  }
  EXPECT_EQ(Log(40000), 31309);
  EXPECT_EQ(sum, 1044032097);
}

TEST(VifMathTest, NothingIsFusedOnTheCpu) {
  ASSERT_EQ(static_cast<int>(std::fma(-(kC / (kA + kEpsilon)), kC, kB)), 999);
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this CPU cannot fuse";
  EXPECT_EQ(NoiseWhereFusingIsPossible(), 1000u + kNoise);
}

// Returns whether the quick fit was sure, with each inverse that a GPU may give.
bool FitsAlike(int32_t a, int32_t b, int32_t c) {
  const Channel exact = FitChannel(a, b, c);
  const float inverse = RoughInverse(a);
  bool sure = true;
  for (const float rough : {inverse, std::nextafter(inverse, 0.f), std::nextafter(inverse, 1.f)}) {
    Channel quick;
    sure &= FitChannelQuickly(a, b, c, rough, quick);
    if (sure && (quick.signal != exact.signal || quick.noise != exact.noise))
      ADD_FAILURE() << a << " " << b << " " << c;
  }
  return sure;
}

TEST(VifMathTest, TheQuickFitIsTheExactOneOrSaysThatItIsUnsure) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  const auto up_to = [&](int bits) { return static_cast<int32_t>(random() >> (32 - bits)); };
  constexpr int kTrials = 4'000'000;
  int unsure = 0;
  for (int i = 0; i < kTrials && !HasFailure(); ++i) {
    const int32_t a = kNoise + up_to(10 + i % 21);
    const int32_t b = 1 + up_to(30 - i % 11);
    const int32_t c = 1 + up_to(1 + i % 30);
    if (int64_t{c} * c / a < INT32_MAX - 4096) FitsAlike(a, b, c);
    unsure += !FitsAlike(a, b, a - static_cast<int32_t>(random() % (a / 2)));
    // Gains so near a whole number that the quotient is often whole or barely more.
    FitsAlike(a, b, a - up_to(16));
    EXPECT_TRUE(FitsAlike(a, a, a));
    FitsAlike(a, b, a + up_to(1 + i % 8));
    if (a < 1 << 19) FitsAlike(a, b, a * (1 + i % 60) + up_to(1 + i % 4));
  }
  EXPECT_LT(unsure, kTrials / 10'000);
}

TEST(VifMathTest, ALimitOnTheSignalIsALimitOnTheGain) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  for (const double value : {1.0, 1.2, 3.0, 99.9, 100.0}) {
    const GainLimit limit = GainLimit::Of(value);
    for (int i = 0; i < 100'000; ++i) {
      const auto a = static_cast<int32_t>(kNoise + (random() >> (2 + i % 20)));
      const auto c = static_cast<int32_t>(1 + random() % static_cast<int>(std::sqrt(0x1p31 * a)));
      const double gain = std::min(c / (a + kEpsilon), value);
      const uint32_t most = limit.square.exists() ? limit.Signal<true>(a) : limit.Signal<false>(a);
      ASSERT_EQ(Min(FitChannel(a, 1, c).signal, most), static_cast<uint32_t>(gain * gain * a));
    }
  }
}

TEST(VifMathTest, TheGpuFusesNothingAndFitsChannelsCorrectly) {
  const int64_t noise = NoiseOnGpu(kA, kB, kC);
  VMAFD_SKIP_UNLESS(noise >= 0, "VMAFD_REQUIRE_GPU", "no usable GPU");
  EXPECT_EQ(noise, 1000 + kNoise);
  EXPECT_EQ(WrongChannelsOnGpu(), 0);
}

}  // namespace
}  // namespace vmafd::vif
