// Slips in VIF's arithmetic that are too rare for any clip to show.

#include "kernels/vif/vif_math.h"

#include <cmath>

#include "gtest/gtest.h"
#include "tests/support/environment.h"

namespace vmafd::vif {

#if VMAFD_WITH_CUDA
int64_t NoiseOnGpu(int32_t a, int32_t b, int32_t c);
int64_t WrongQuotientsOnGpu();
#else
int64_t NoiseOnGpu(int32_t, int32_t, int32_t) { return -1; }
int64_t WrongQuotientsOnGpu() { return -1; }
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

TEST(VifMathTest, TheGpuFusesNothingAndDividesCorrectly) {
  const int64_t noise = NoiseOnGpu(kA, kB, kC);
  VMAFD_SKIP_UNLESS(noise >= 0, "VMAFD_REQUIRE_GPU", "no usable GPU");
  EXPECT_EQ(noise, 1000 + kNoise);
  EXPECT_EQ(WrongQuotientsOnGpu(), 0);
}

}  // namespace
}  // namespace vmafd::vif
