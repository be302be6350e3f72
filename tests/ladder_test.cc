// Sessions with several renditions, and inputs that need converting.

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

using testing::ElementsAre;

class LadderTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    rig_.controls.delay_microseconds = 200;
    rig_.Start(GetParam());
  }

  Series ScorePair(const Clip& reference, const Clip& distorted) {
    const std::vector<Clip> inputs = {reference, distorted};
    return Must(Score(*rig_.client, RequestFor(inputs), inputs))[0];
  }

  Rig rig_;
};

TEST_P(LadderTest, EachRenditionHasTheBitsOfASessionOfItsOwn) {
  std::vector<Clip> inputs = {MakeClip({{128, 72}}, 80, 0)};
  // Some end early, one after a single frame, and one outlasts the reference.
  for (const int frames : {80, 80, 1, 80, 2, 37, 80, 95, 64, 65, 80, 3, 80, 79, 80, 80}) {
    const int r = static_cast<int>(inputs.size());
    inputs.push_back(MakeClip(
        {{r % 3 == 0 ? 128 : 40 + 9 * r, r % 3 == 0 ? 72 : 30 + 4 * r}, r % 5 == 0 ? 10 : 8},
        frames, r));
  }
  ASSERT_OK_AND_ASSIGN(const std::vector<Series> ladder,
                       Score(*rig_.client, RequestFor(inputs), inputs));
  for (size_t r = 0; r < ladder.size(); ++r) {
    const std::vector<Clip> pair = {inputs[0], inputs[r + 1]};
    EXPECT_EQ(ladder[r], ScoreAlone(RequestFor(pair), pair)[0]) << "rendition " << r;
    EXPECT_EQ(ladder[r].summary.frames, std::min<int64_t>(pair[1].frames, 80));
  }
}

TEST_P(LadderTest, TheReferenceIsUploadedOnce) {
  const Format format = {{256, 128}};
  const std::vector<Clip> inputs = {MakeClip(format, 20, 0), MakeClip(format, 20, 1),
                                    MakeClip(format, 20, 2), MakeClip(format, 20, 3)};
  Request request = RequestFor(inputs);
  request.features.clear();
  ASSERT_OK(Score(*rig_.client, request, inputs));
  // Luma alone, and tables smaller than a picture.
  EXPECT_EQ(rig_.uploaded_bytes / format.size.area(), 4 * 20);
}

TEST_P(LadderTest, Nv12AndP010GiveTheBitsOfPlanes) {
  for (const int depth : {8, 10}) {
    const std::vector<Clip> pair = MakePair({{131, 75}, depth}, 70);
    const Series planar = ScorePair(pair[0], pair[1]);
    EXPECT_EQ(ScorePair(ToSemiPlanar(pair[0]), ToSemiPlanar(pair[1])), planar);
    EXPECT_EQ(ScorePair(pair[0], ToSemiPlanar(pair[1])), planar);
    const Clip small = MakeClip({{65, 37}, depth}, 5, 2);
    EXPECT_EQ(ScorePair(pair[0], ToSemiPlanar(small)), ScorePair(pair[0], small));
  }
}

TEST_P(LadderTest, MonochromeGivesTheBitsOfLuma) {
  const std::vector<Clip> colour = MakePair({{131, 75}}, 5);
  const std::vector<Clip> mono = MakePair({{131, 75}, 8, Chroma::kMono}, 5);
  const Series expected = ScorePair(colour[0], colour[1]);
  for (const Series& series : {ScorePair(mono[0], mono[1]), ScorePair(colour[0], mono[1]),
                               ScorePair(mono[0], colour[1])}) {
    EXPECT_THAT(series.columns, testing::Not(testing::Contains("psnr_cb")));
    for (const std::string& column : series.columns)
      EXPECT_EQ(series.Column(column), expected.Column(column)) << column;
  }
}

TEST_P(LadderTest, AShallowerInputIsShiftedUp) {
  const Clip reference = MakeClip({{96, 64}, 10}, 3, 0);
  const Clip shallow = MakeClip({{96, 64}}, 3, 2);
  Clip shifted = reference;
  for (int frame = 0; frame < 3; ++frame) {
    for (size_t i = 0; i < shallow.pictures[frame].size(); ++i)
      SetSample(shifted.format, shifted.pictures[frame], i, shallow.pictures[frame][i] << 2);
  }
  EXPECT_EQ(ScorePair(reference, shallow), ScorePair(reference, shifted));
}

// The same pictures, multiplied to a greater depth.
Clip ScaledTo(int depth, const Clip& shallow) {
  Clip deep = shallow;
  deep.format.depth = depth;
  const double gain = ((1 << depth) - 1.0) / ((1 << shallow.format.depth) - 1);
  for (size_t frame = 0; frame < deep.pictures.size(); ++frame) {
    deep.pictures[frame].resize(deep.format.frame_bytes());
    for (int64_t i = 0; i < std::ssize(deep.pictures[frame]) / 2; ++i) {
      const int zero = i < deep.format.size.area() ? 0 : 128;
      const int sample = SampleAt(shallow.format, shallow.pictures[frame], i);
      const double exact =
          (sample - (zero << (shallow.format.depth - 8))) * gain + (zero << (depth - 8));
      SetSample(deep.format, deep.pictures[frame], i,
                std::clamp<int>(std::lround(exact), 0, (1 << depth) - 1));
    }
  }
  return deep;
}

TEST_P(LadderTest, AShallowerInputThatStatesFullRangeIsMultiplied) {
  for (const auto& [from, to] : {std::pair(8, 10), std::pair(10, 16)}) {
    for (const Size size : {Size{131, 75}, Size{67, 41}}) {
      const Clip deep = MakeClip({{131, 75}, to}, 3, 0, Content::kNoise);
      Clip shallow = MakeClip({size, from}, 3, 2, Content::kNoise);
      const Series shifted = ScorePair(deep, shallow);
      shallow.format.colour.range = ColourRange::kFull;
      const Series scaled = ScorePair(deep, ScaledTo(to, shallow));
      EXPECT_NE(scaled, shifted);
      EXPECT_EQ(ScorePair(deep, shallow), scaled);
      EXPECT_EQ(ScorePair(deep, ToSemiPlanar(shallow)), scaled);
      EXPECT_EQ(ScorePair(shallow, deep), ScorePair(ScaledTo(to, shallow), deep));
    }
  }
}

TEST_P(LadderTest, TheAcceptanceRecordsConversions) {
  Request request = RequestFor(MakePair({{96, 64}}, 1));
  request.renditions = {{{96, 64}}, {{48, 32}, 10}};
  const std::vector<RenditionTerms> plain =
      Must(rig_.client->Open(request, nullptr))->acceptance().renditions;
  EXPECT_THAT(plain[0].conversions, ElementsAre());
  EXPECT_THAT(plain[1].conversions,
              ElementsAre("reference: 96x64 4:2:0 8-bit to 96x64 4:2:0 10-bit",
                          "distorted: 48x32 4:2:0 10-bit to 96x64 4:2:0 10-bit, bicubic"));
  request.scale_to = {192, 128};
  request.scaler = Scaler::kLanczos;
  const RenditionTerms scaled =
      Must(rig_.client->Open(request, nullptr))->acceptance().renditions[0];
  EXPECT_EQ(scaled.scored_format.size, (Size{192, 128}));
  EXPECT_THAT(scaled.conversions,
              ElementsAre(testing::EndsWith("Lanczos"), testing::EndsWith("Lanczos")));
}

TEST_P(LadderTest, AScaledReferenceIsReadyForTheNextFramesMotion) {
  const std::vector<Clip> inputs = MakePair({{96, 64}}, 150);
  Request request = RequestFor(inputs);
  request.scale_to = {150, 100};
  request.features = {{"motion", {{"motion_five_frame_window", "true"}}}};
  for (const int lateness : {3, kNeverWait})
    EXPECT_EQ(Must(Score(*rig_.client, request, inputs, lateness)), ScoreAlone(request, inputs));
}

VMAFD_ON_EACH_BACKEND(LadderTest);

}  // namespace
}  // namespace vmafd::test
