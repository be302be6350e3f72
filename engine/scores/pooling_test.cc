#include "engine/scores/pooling.h"

#include <cmath>

#include "gtest/gtest.h"

namespace vmafd {
namespace {

const RenditionTerms& Terms() {
  static const RenditionTerms terms = {.columns = {"vmaf"}, .aggregates = {{"apsnr_y", 255, 100}}};
  return terms;
}

TEST(PoolingTest, PoolsReportedFramesAndAggregatesAll) {
  Pooler pooler(Terms());
  pooler.Add({.values = {3}, .terms = {100}});
  pooler.Add({.terms = {2800}});
  pooler.Add({.values = {1}, .terms = {100}});
  const RenditionSummary summary = pooler.Summarise();
  EXPECT_EQ(summary.frames, 2);
  EXPECT_EQ(summary.pooled[0].min, 1);
  EXPECT_EQ(summary.pooled[0].max, 3);
  EXPECT_EQ(summary.pooled[0].mean, 2);
  EXPECT_DOUBLE_EQ(summary.pooled[0].harmonic_mean, 5.0 / 3);
  EXPECT_NEAR(summary.aggregates[0], 20 * std::log10(255) - 10, 1e-12);
}

TEST(PoolingTest, AnAggregateWithoutErrorsIsCapped) {
  Pooler pooler(Terms());
  EXPECT_TRUE(pooler.Summarise().pooled.empty());
  pooler.Add({.values = {0}, .terms = {0}});
  EXPECT_EQ(pooler.Summarise().aggregates[0], 72);
}

TEST(PoolingTest, ErrorsOfAnEndlessStreamDoNotWrap) {
  Pooler pooler(Terms());
  for (int i = 0; i < 8; ++i) pooler.Add({.terms = {int64_t{1} << 62}});
  EXPECT_NEAR(pooler.Summarise().aggregates[0], 10 * std::log10(255.0 * 255 * 100 / 0x1p62), 1e-9);
}

}  // namespace
}  // namespace vmafd
