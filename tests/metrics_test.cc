// What single metrics and Netflix's models do at the edges of their domains.

#include <cmath>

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
      {"butteraugli", {7, 30}, {8, 8}, "8x8"},
      {"cambi", {215, 215}, {216, 8}, "216"},
      {"float_ansnr", {2, 9}, {3, 3}, "3x3"},
      {"float_ms_ssim", {175, 300}, {176, 176}, "176x176"},
      {"float_ssim", {10, 30}, {11, 11}, "11x11"},
      {"psnr_hvs", {15, 30}, {16, 16}, "16x16"},
      {"ssimulacra2", {7, 30}, {8, 8}, "8x8"},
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

TEST_P(MetricsTest, AnUnfitFormatIsRefused) {
  for (const char* name : {"butteraugli", "ciede", "psnr_hvs", "speed_chroma", "ssimulacra2"}) {
    EXPECT_THAT(Run(MakePair({{200, 200}, 8, Chroma::kMono}, 1), {{name}}),
                IsInvalid(absl::StrCat(name, ": it needs chroma")));
  }
  EXPECT_THAT(Run(MakePair({{64, 64}, 16}, 1), {{"psnr_hvs"}}), IsInvalid("at most 12 bits"));
  EXPECT_THAT(Run(MakePair({{64, 64}}, 1), {{"float_ssim", {{"scale", "6"}}}}),
              IsInvalid("11x11 after its reduction by 6"));
}

TEST_P(MetricsTest, EqualPicturesHaveTheBestScore) {
  const std::pair<FeatureRequest, double> cases[] = {
      {{"butteraugli"}, 0},
      {{"ciede"}, INFINITY},
      {{"cvvdp", {{"frame_rate", "30"}}}, 10},
      {{"pu_psnr"}, INFINITY},
      {{"xpsnr"}, INFINITY},
      {{"float_ms_ssim"}, 1},
      {{"float_psnr"}, 60},
      {{"float_ssim"}, 1},
      {{"float_ssim", {{"enable_db", "true"}}}, INFINITY},
      {{"float_ms_ssim", {{"enable_db", "true"}, {"clip_db", "true"}}}, 97},
      {{"psnr"}, 60},
      {{"psnr_hvs"}, INFINITY},
      {{"ssim"}, 1},
      {{"ssimulacra2"}, 100}};
  for (const Content content : {Content::kScene, Content::kFlat}) {
    const Clip clip = MakeClip({{200, 180}}, 1, 0, content);
    for (const auto& [feature, best] : cases)
      EXPECT_EQ(First({clip, clip}, feature), best) << feature.name;
  }
}

TEST_P(MetricsTest, BlackAgainstWhiteIsLibvmafs) {
  const std::vector<Clip> pair = MakePair({{200, 180}}, 1, Content::kFlat);
  EXPECT_EQ(First(pair, {"float_psnr"}), 0);
  EXPECT_EQ(First(pair, {"float_moment"}), 255);
  EXPECT_NEAR(First(pair, {"float_ms_ssim"}), 0.29294856808202613, 1.2e-7);
  EXPECT_NEAR(First(pair, {"psnr_hvs"}), -4.182723423334427, 1e-12);
  EXPECT_NEAR(First(pair, {"ciede"}), 2.565165194653538, 5e-5);
}

TEST_P(MetricsTest, MomentsAreThePlainMeansAtEveryDepth) {
  constexpr Size kSize = {397, 201};
  for (const int depth : {8, 10, 12, 16}) {
    for (const Content content : {Content::kNoise, Content::kFlat}) {
      const std::vector<Clip> pair = MakePair({kSize, depth}, 1, content);
      std::vector<double> means(4);
      for (int side = 0; side < 2; ++side) {
        const Clip& clip = pair[side];
        for (int i = 0; i < kSize.area(); ++i) {
          const float sample = std::ldexp(SampleAt(clip.format, clip.frame(0), i), 8 - depth);
          means[side] += sample;
          means[2 + side] += sample * sample;
        }
      }
      for (double& mean : means) mean /= kSize.area();
      EXPECT_EQ(Must(Run(pair, {{"float_moment"}}))[0].frames[0].values, means) << depth;
    }
  }
}

TEST_P(MetricsTest, ANegativePictureHasNoMsSsim) {
  const Clip clip = MakeClip({{200, 180}}, 1, 0);
  EXPECT_TRUE(std::isnan(First({clip, Negative(clip)}, {"float_ms_ssim"})));
  EXPECT_TRUE(std::isnan(First({clip, Negative(clip)},
                               {"float_ms_ssim", {{"enable_db", "true"}, {"clip_db", "true"}}})));
  // From libvmaf.
  EXPECT_EQ(First({clip, Negative(clip)}, {"float_ssim"}), 0.15010887384414673);
  EXPECT_LT(First({clip, Negative(clip)}, {"ssimulacra2"}), 0);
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

TEST_P(MetricsTest, ColumnsComeInTheOrderInWhichLibvmafWritesThem) {
  EXPECT_THAT(
      Must(Run(MakePair({{96, 64}}, 2), {{"motion"}, {"float_motion"}, {"float_psnr"}}))[0].columns,
      testing::ElementsAre("VMAF_integer_feature_motion_sad_score", "motion2", "motion",
                           "float_psnr", "motion3", "integer_motion2", "integer_motion3"));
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
