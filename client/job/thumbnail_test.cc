#include "client/job/thumbnail.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "hwy/targets.h"
#include "tests/support/clips.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

// Every line is the first, so it does not matter which ones a cell reads.
TEST(ThumbnailTest, CellsAreTheMeansOfTheirColumns) {
  for (const int depth : {8, 10, 16}) {
    for (const int width : {1, 31, 33, 63, 64, 65, 333, 1920, 16384}) {
      for (const test::Content content : {test::Content::kNoise, test::Content::kExtremes}) {
        const Format format = {{width, width % 2 == 0 ? 217 : 5}, depth, Chroma::kMono};
        std::vector<uint8_t> luma = test::MakeClip(format, 1, 0, content).pictures[0];
        const size_t line = format.sample_bytes() * size_t(width);
        for (size_t i = line; i < luma.size(); ++i) luma[i] = luma[i - line];
        std::array<double, 64> means{};
        for (int cell = 0; cell < 64; ++cell) {
          const int left = cell * width / 64;
          const int count = std::max((cell + 1) * width / 64 - left, 1);
          for (int x = left; x < left + count; ++x)
            means[cell] += 1.0 * test::SampleAt(format, luma, x) / count / (1 << (depth - 8));
        }
        const double mean = std::reduce(means.begin(), means.end()) / 64;
        const Thumbnail cells = MakeThumbnail(format, luma);
        for (size_t i = 0; i < cells.size(); ++i)
          ASSERT_NEAR(cells[i], means[i % 64] - mean, 1e-3) << ToString(format) << ", cell " << i;
      }
    }
  }
}

// Else a warning could depend on the processor.
TEST(ThumbnailTest, EveryInstructionSetGivesTheSameBits) {
  for (const Format& format : {Format{{577, 324}}, Format{{2200, 90}, 10}}) {
    const test::Clip clip = test::MakeClip(format, 2, 0, test::Content::kNoise);
    const auto thumbnail = [&](int frame) { return MakeThumbnail(format, clip.pictures[frame]); };
    const Thumbnail first = thumbnail(0);
    const float error = SquaredError(first, thumbnail(1));
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(thumbnail(0), first) << hwy::TargetName(target);
      EXPECT_EQ(SquaredError(first, thumbnail(1)), error) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(ThumbnailTest, TheErrorCountsEveryCell) {
  Thumbnail ramp;
  std::iota(ramp.begin(), ramp.end(), 0.0f);
  const float whole = SquaredError(ramp, {});
  EXPECT_NEAR(whole, 2303.0 * 4607 / 6, 1);
  EXPECT_EQ(SquaredError(ramp, {}, whole + 1), whole);
  EXPECT_GE(SquaredError(ramp, {}, whole / 4), whole / 4);
}

}  // namespace
}  // namespace vmafd
