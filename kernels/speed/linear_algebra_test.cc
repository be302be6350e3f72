#include "kernels/speed/linear_algebra.h"

#include <algorithm>
#include <cstdint>
#include <numbers>

#include "gtest/gtest.h"

namespace vmafd::speed {
namespace {

class LinearAlgebraTest : public testing::Test {
 protected:
  // The second difference, whose eigenvalues are known.
  LinearAlgebraTest() {
    for (int i = 0; i < kOrder * kOrder; ++i)
      matrix_[i / kOrder][i % kOrder] =
          std::array{2.0f, -1.0f, 0.0f}[Min(Magnitude(i / kOrder - i % kOrder), 2)];
  }

  void Decompose() {
    EigenMemory eigen;
    FactorMemory factor;
    FindEigenvalues(matrix_, eigen, eigenvalues_, flags_[0]);
    Factor(matrix_, factor, rotation_, triangle_, flags_[1]);
  }

  Matrix matrix_;
  Matrix rotation_;
  Matrix triangle_;
  float eigenvalues_[kOrder];
  std::array<float, 2> flags_{};
};

TEST_F(LinearAlgebraTest, SolvesARegularMatrix) {
  Decompose();
  EXPECT_EQ(flags_, (std::array<float, 2>{0, 0}));
  std::ranges::sort(eigenvalues_);
  for (int i = 0; i < kOrder; ++i)
    EXPECT_NEAR(eigenvalues_[i], 2 - 2 * std::cos(std::numbers::pi * (i + 1) / (kOrder + 1)), 1e-5);
  float factor[1];
  FindVarianceFactors(rotation_, triangle_, {{1}}, factor);
  EXPECT_NEAR(factor[0], 1.0 / (kOrder + 1), 1e-5);
}

TEST_F(LinearAlgebraTest, EachHasItsOwnTestForASingularOne) {
  for (const float corner : {2e-6f, 5e-7f}) {
    matrix_[0][1] = matrix_[1][0] = 0;
    matrix_[0][0] = corner;
    Decompose();
    const float singular = corner < 1e-6f ? 1 : 0;
    EXPECT_EQ(flags_, (std::array{singular, singular}));
  }
}

TEST(InverseRootTest, IsTheNearestFloatFrom1To2) {
  // In units of 2^-23 and 2^-25. The true root lies between the two halfway points.
  const __int128 one = __int128{1} << (23 + 2 * 25);
  int wrong = 0;
  for (int64_t x = 1 << 23; x <= 1 << 24; ++x) {
    const auto root =
        static_cast<int64_t>(NearestInverseRoot(static_cast<float>(x) * 0x1p-23f) * 0x1p25f);
    const auto times_x = [x](__int128 halfway) { return halfway * halfway * x; };
    if (times_x(root - 1) >= one || times_x(root + 1) <= one) ++wrong;
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace vmafd::speed
