#include "client/job/preparation.h"

#include <cstdint>
#include <vector>

#include "client/job/pixels.h"
#include "client/job/thinning.h"
#include "gmock/gmock.h"

namespace vmafd {
namespace {

using testing::ElementsAre;

TEST(ThinningTest, CountingIsTheReverseOfPicking) {
  for (const double ratio :
       {1.0, 1.001, 1.2, 1.25, 2.0, 60000 / 1001.0 / 29.97, 2.5, 2.5025, 9999.5}) {
    const Thinning thinning(ratio);
    EXPECT_NEAR(thinning.ratio(), ratio, 1e-5 * ratio);
    for (const int64_t start : {int64_t{0}, int64_t{1} << 40}) {
      for (int64_t frame = start; frame < start + 2100; ++frame) {
        const int64_t old_frame = thinning.OldFrame(frame);
        ASSERT_EQ(thinning.KeptBelow(old_frame), frame) << ratio;
        ASSERT_EQ(thinning.KeptBelow(old_frame + 1), frame + 1) << ratio;
      }
    }
  }
}

std::vector<int> Converted(std::vector<uint8_t> frame, bool from_full, bool to_full) {
  Format format = {{2, 1}, 8, Chroma::k444};
  ConvertLevels(frame, format, from_full, to_full, 10);
  std::vector<int> samples(6);
  for (int i = 0; i < 6; ++i) samples[i] = SampleOf(format, frame, i / 2, i % 2, 0);
  return samples;
}

TEST(LevelsTest, BlackWhiteAndNeutralKeepTheirMeaningAtAnotherDepth) {
  EXPECT_THAT(Converted({0, 255, 128, 255, 1, 0}, true, true),
              ElementsAre(0, 1023, 512, 1021, 3, 0));
  EXPECT_THAT(Converted({0, 255, 128, 128, 128, 128}, true, false),
              ElementsAre(64, 940, 512, 512, 512, 512));
  EXPECT_THAT(Converted({16, 235, 128, 240, 16, 0}, false, true),
              ElementsAre(0, 1023, 512, 1023, 1, 0));
  EXPECT_THAT(Converted({3, 255, 128, 240, 16, 0}, false, false),
              ElementsAre(12, 1020, 512, 960, 64, 0));
}

TEST(LevelsTest, ASampleBeyondTheDepthStaysBeyondIt) {
  std::vector<uint8_t> frame = {0, 4};
  Format format = {{1, 1}, 10, Chroma::kMono};
  ConvertLevels(frame, format, true, true, 12);
  EXPECT_GT(SampleOf(format, frame, 0, 0, 0), 4095);
}

TEST(PreparationTest, TurnsCounterClockwiseAndThenCrops) {
  const PictureTraits traits = {{{4, 2}, 8, Chroma::k422}};
  const Preparation steps = {.turn = Orientation::Turn(90), .crop = Crop{{2, 2}, 0, 1}};
  std::vector<uint8_t> picture = {1, 2, 3, 4, 5, 6, 7, 8, 10, 10, 20, 20, 30, 30, 40, 40};
  ColourConverter unused;
  ASSERT_TRUE(PreparePicture(steps, traits.format, traits, unused, picture).ok());
  EXPECT_EQ(steps.FormatAfter(traits.format), (Format{{2, 2}, 8, Chroma::k444}));
  EXPECT_THAT(picture, ElementsAre(3, 7, 2, 6, 10, 20, 10, 20, 30, 40, 30, 40));
}

}  // namespace
}  // namespace vmafd
