// What single metrics and Netflix's models do at the edges of their domains.

#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

class MetricsTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !HasFailure()) rig_.Start(GetParam(), {{SharedFolder() + "/models"}});
  }

  absl::StatusOr<std::vector<Series>> Run(std::span<const Clip> inputs,
                                          std::vector<FeatureRequest> features) {
    Request request = RequestFor(inputs);
    request.models.clear();
    request.features = std::move(features);
    return Score(*rig_.client, request, inputs);
  }

  // The first output of the first frame.
  double First(const std::vector<Clip>& inputs, const FeatureRequest& feature) {
    return Must(Run(inputs, {feature}))[0].frames[0].values[0];
  }

  Rig rig_;
};

TEST_P(MetricsTest, ASmallFrameIsRefusedWithTheMetricAndItsMinimum) {
  const std::tuple<const char*, Size, Size, const char*> cases[] = {
      {"cambi", {215, 215}, {216, 8}, "216"},
      {"float_adm", {16, 40}, {17, 17}, "17x17"},
      {"float_motion", {2, 9}, {3, 3}, "3x3"},
      {"float_vif", {40, 15}, {16, 16}, "16x16"},
      {"speed_chroma", {400, 158}, {160, 160}, "160x160"},
      {"speed_temporal", {79, 200}, {80, 80}, "80x80"}};
  for (const auto& [name, small, least, minimum] : cases) {
    const absl::Status refusal = Run(MakePair({small}, 1), {{name}}).status();
    EXPECT_THAT(refusal, IsInvalid(name));
    EXPECT_THAT(refusal, IsInvalid(absl::StrCat("at least ", minimum)));
    EXPECT_OK(Run(MakePair({least}, 2), {{name}}));
  }
}

TEST_P(MetricsTest, CambiKeepsLevel1024) {
  Clip clip = MakeClip({{240, 128}, 16}, 1, 0, Content::kFlat);
  for (int i = 0; i < 240 * 128; ++i)
    SetSample(clip.format, clip.pictures[0], i, i % 240 < 120 ? 1023 << 6 : 65535);
  // From libvmaf. Clipped to 1023, the picture would be flat and score 0.
  EXPECT_NEAR(First({clip, clip}, {"cambi", {{"tvi_threshold", "0.0001"}}}), 0.11947016484667489,
              1e-12);
}

TEST_P(MetricsTest, ARenditionTellsCambiItsOwnSizeAndDepth) {
  const std::vector<Clip> inputs = {MakeClip({{480, 300}, 10}, 1, 0, Content::kBanded),
                                    MakeClip({{320, 200}}, 1, 1, Content::kBanded)};
  const auto told = [&](const char* width, const char* height, const char* depth) {
    return First(
        inputs, {"cambi", {{"enc_width", width}, {"enc_height", height}, {"enc_bitdepth", depth}}});
  };
  const double untold = First(inputs, {"cambi"});
  EXPECT_EQ(untold, told("320", "200", "8"));
  EXPECT_NE(untold, told("480", "300", "8"));
  EXPECT_NE(untold, told("320", "200", "10"));
}

TEST_P(MetricsTest, SpeedCountsItsSingularFrames) {
  for (const auto& [content, singular] : {std::pair{Content::kFlat, 3}, {Content::kNoise, 0}}) {
    const Series series =
        Must(Run(MakePair({{480, 320}, 8, Chroma::k444}, 3, content), {{"speed_chroma"}}))[0];
    EXPECT_THAT(series.summary.aggregates, testing::ElementsAre(singular));
    EXPECT_EQ(std::ranges::count(series.Column("speed_chroma_uv"), 0), singular);
  }
}

TEST_P(MetricsTest, MotionV2IsMotionUnderOtherNames) {
  const Series series = Must(Run(MakePair({{96, 64}}, 5), {{"motion"}, {"motion_v2"}}))[0];
  EXPECT_GT(series.Column("integer_motion2")[2], 0);
  EXPECT_EQ(series.Column("VMAF_integer_feature_motion2_v2_score"),
            series.Column("integer_motion2"));
}

TEST_P(MetricsTest, EveryModelOfNetflixRunsInOneSession) {
  VMAFD_NEED_SHARED();
  const std::vector<Clip> inputs = MakePair({{576, 324}}, 4);
  Request request = RequestFor(inputs);
  request.models.clear();
  for (const std::string& version : ModelStore({SharedFolder() + "/models"}).Versions())
    request.models.push_back({version, version});
  ASSERT_EQ(request.models.size(), 17u);
  const Series all = Must(Score(*rig_.client, request, inputs))[0];
  for (const ModelRequest& model : std::exchange(request.models, {})) {
    request.models = {model};
    request.model_scores_only = true;
    const Series alone = Must(Score(*rig_.client, request, inputs))[0];
    for (const std::string& column : alone.columns)
      EXPECT_EQ(alone.Column(column), all.Column(column)) << column;
  }
  EXPECT_LT(all.Column("vmaf_float_b_v0.6.3_ci_p95_lo")[1],
            all.Column("vmaf_float_b_v0.6.3_ci_p95_hi")[1]);
}

VMAFD_ON_EACH_BACKEND(MetricsTest);

}  // namespace
}  // namespace vmafd::test
