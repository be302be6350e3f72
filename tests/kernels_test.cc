// Every kernel of every back end and instruction set gives the same bits, on awkward sizes and
// extreme samples. Each buffer is an allocation of its own, so this is also the sanitizers'
// workload. The CPU's kernels read lent pictures, and fault if they stray from one.

#include <array>
#include <functional>
#include <set>

#include "engine/sources/in_place_frames.h"
#include "hwy/targets.h"
#include "kernels/ingest/ingest_kernels.h"
#include "kernels/registry.h"
#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

// With the options that change a kernel's path. They are too many for one session.
std::array<Request, 2> EveryPath(std::span<const Clip> inputs) {
  const std::vector<FeatureRequest> variants = {
      {"adm", {{"adm_enhn_gain_limit", "1.2"}, {"adm_skip_aim", "true"}, {"adm_csf_mode", "2"}}},
      {"cambi",
       {{"full_ref", "true"}, {"window_size", "127"}, {"topk", "0.05"}, {"max_log_contrast", "4"}}},
      {"cambi",
       {{"enc_width", "216"}, {"enc_height", "150"}, {"enc_bitdepth", "8"}, {"eotf", "pq"}}},
      {"float_adm", {{"adm_p_norm", "2.5"}, {"adm_enhn_gain_limit", "1"}}},
      {"float_motion", {{"motion_add_scale1", "true"}, {"motion_add_uv", "true"}}},
      {"float_vif", {{"vif_kernelscale", "1.5"}}},
      {"float_vif", {{"vif_prescale", "0.7"}, {"vif_prescale_method", "bicubic"}}},
      {"motion", {{"motion_five_frame_window", "true"}}},
      {"speed_chroma", {{"speed_prescale", "2"}, {"speed_prescale_method", "bilinear"}}},
      {"speed_temporal", {{"speed_use_ref_diff", "true"}, {"speed_kernelscale", "2"}}},
      {"vif", {{"vif_enhn_gain_limit", "1"}}},
      {"vif", {{"vif_enhn_gain_limit", "1.3"}}}};
  Request request = EveryMetric(inputs, variants);
  // These options change no name, so they cannot stand beside the defaults.
  const Size size = request.reference.size;
  if (request.reference.depth > 8 && std::min(size.width, size.height) > 40) {
    std::ranges::find(request.features, "float_ssim", &FeatureRequest::name)
        ->options.push_back({"scale", "3"});
  }
  for (FeatureRequest& feature : request.features) {
    if (request.reference.depth > 8 && Options(FindMetric(feature.name)->options).Has("map"))
      feature.options.push_back({"map", "true"});
  }
  std::array halves = {request, request};
  const auto is_early = [](const FeatureRequest& feature) { return feature.name < "g"; };
  std::erase_if(halves[0].features, std::not_fn(is_early));
  std::erase_if(halves[1].features, is_early);
  return halves;
}

class KernelsTest : public BackendTest {
 protected:
  class NamingRig : public Rig {
   public:
    void OnLaunch(const char* kernel) override { kernels.insert(kernel); }
    std::set<std::string> kernels;
  };

  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    // Poison would hide reads of unwritten memory from initcheck.
    rig_.controls.poison = !IsSet("VMAFD_NO_POISON");
    EngineOptions options = {.memory = {.separate_buffers = true}};
    if (!on_gpu()) options.default_source = std::make_shared<InPlaceFrames>();
    rig_.Start(GetParam(), options);
  }

  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // The yardstick is the plainest instruction set, which tests/recorded_test.cc ties to libvmaf.
  void ExpectSameBits(const Request& request, std::span<const Clip> inputs) {
    static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
    hwy::SetSupportedTargetsForTest(targets.back());
    const std::vector<Series> expected = ScoreAlone(request, inputs);
    for (const int64_t target : on_gpu() ? std::vector{targets.front()} : targets) {
      hwy::SetSupportedTargetsForTest(target);
      ASSERT_OK_AND_ASSIGN(const std::vector<Series> scores,
                           Score(*rig_.client, request, inputs, kNeverWait, Sending::kLent));
      EXPECT_EQ(scores, expected) << ToString(request.reference) << " on "
                                  << (on_gpu() ? "CUDA" : hwy::TargetName(target));
    }
  }

  NamingRig rig_;
};

TEST_P(KernelsTest, AgreeOnEveryDepthAndContent) {
  for (const int depth : {8, 10, 12, 16}) {
    for (const Content content :
         {Content::kScene, Content::kNoise, Content::kExtremes, Content::kFlat, Content::kBanded}) {
      SCOPED_TRACE(static_cast<int>(content));
      const std::vector<Clip> inputs = MakePair({{217, 179}, depth, Chroma::k444}, 3, content);
      for (const Request& request : EveryPath(inputs)) ExpectSameBits(request, inputs);
    }
  }
  // Beside others, these share a pass that has another's name.
  const std::vector<Clip> inputs = MakePair({{217, 179}}, 3);
  Request request = RequestFor(inputs);
  request.models.clear();
  request.features = {{"float_psnr"}, {"motion_v2"}};
  ExpectSameBits(request, inputs);
  // That was every kernel there is, but for those of conversions and ladders. The CPU has fewer.
  for (const Metric* metric : AllMetrics()) {
    for (const std::string_view name : metric->kernels) {
      EXPECT_TRUE(rig_.kernels.erase(std::string(name)) || name.ends_with("_ladder") || !on_gpu())
          << name;
    }
  }
  EXPECT_THAT(rig_.kernels, testing::ElementsAre("check_range"));
  hwy::SetSupportedTargetsForTest(0);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (!on_gpu()) std::cout << "Instruction set: " << hwy::TargetName(target) << "\n";
  }
}

TEST_P(KernelsTest, MetricsThatSumTheSamePixelsShareOnePass) {
  const std::vector<std::vector<FeatureRequest>> families = {
      {{"psnr", {{"map", "true"}, {"enable_apsnr", "true"}}}, {"float_psnr"}, {"float_moment"}},
      {{"motion"}, {"motion_v2", {{"motion_five_frame_window", "true"}}}}};
  for (const int depth : {8, 12, 16}) {
    const std::vector<Clip> inputs = {MakeClip({{301, 77}, depth}, 5, 0, Content::kExtremes),
                                      MakeClip({{301, 77}, depth}, 5, 1, Content::kNoise),
                                      MakeClip({{301, 77}, depth}, 4, 2)};
    Request request = RequestFor(inputs);
    request.models.clear();
    request.subsample = 2;
    for (std::vector<FeatureRequest> family : families) {
      for (size_t turn = 0; turn < family.size(); ++turn) {
        std::ranges::rotate(family, family.begin() + 1);
        request.features = family;
        rig_.kernels.clear();
        const std::vector<Series> together = Must(Score(*rig_.client, request, inputs));
        rig_.kernels.erase("check_range");
        rig_.kernels.erase("psnr_map");
        // At 16 bits the float metrics round their squares, and psnr does not.
        EXPECT_EQ(rig_.kernels.size(), depth == 16 && family.size() == 3 ? 2u : 1u);
        for (const FeatureRequest& feature : family) {
          request.features = {feature};
          const std::vector<Series> alone = ScoreAlone(request, inputs);
          for (size_t r = 0; r < alone.size(); ++r) {
            for (const std::string& column : alone[r].columns)
              EXPECT_EQ(together[r].Column(column), alone[r].Column(column))
                  << depth << " " << column;
          }
        }
      }
    }
  }
}

TEST_P(KernelsTest, AgreeOnEverySize) {
  // From 4:4:4 on, since PSNR needs a whole chroma sample.
  int index = 4;
  for (const Size size :
       {Size{1, 1}, {3, 3},     {5, 40},    {16, 16},   {17, 19},   {32, 32},  {33, 33},
        {34, 47},   {63, 35},   {64, 64},   {65, 97},   {118, 60},  {192, 96}, {193, 98},
        {40, 700},  {1100, 36}, {481, 321}, {320, 120}, {321, 122}, {2100, 36}}) {
    for (const int depth : {8, 10}) {
      const std::vector<Clip> inputs = MakePair({size, depth, static_cast<Chroma>(index++ / 2 % 4)},
                                                3, depth == 8 ? Content::kNoise : Content::kScene);
      for (const Request& request : EveryPath(inputs)) ExpectSameBits(request, inputs);
    }
  }
}

TEST_P(KernelsTest, AgreeOnWideWindowsOfBanding) {
  const std::vector<Clip> inputs = MakePair({{1920, 1080}}, 1, Content::kBanded);
  Request request = RequestFor(inputs);
  request.models.clear();
  request.features = {{"cambi", {{"window_size", "127"}}},
                      {"cambi", {{"cambi_high_res_speedup", "1080"}}}};
  ExpectSameBits(request, inputs);
}

TEST_P(KernelsTest, AgreeOnLongChainsOfAdditions) {
  for (const Content content : {Content::kScene, Content::kExtremes}) {
    std::vector<Clip> inputs = MakePair({{1280, 720}}, 2, content);
    // The chain starts with a long run of zeros.
    std::copy_n(inputs[0].pictures[1].begin(), 1280 * 300, inputs[1].pictures[1].begin());
    Request request = RequestFor(inputs);
    request.models.clear();
    request.features = {{"psnr_hvs"}};
    ExpectSameBits(request, inputs);
  }
}

TEST_P(KernelsTest, AgreeOnALadderOfEveryMetric) {
  const Format format = {{354, 226}};
  const std::vector<Clip> inputs = {
      MakeClip(format, 3, 0, Content::kBanded), MakeClip(format, 3, 1, Content::kBanded),
      MakeClip({{240, 160}}, 2, 3, Content::kBanded), MakeClip(format, 3, 2)};
  for (const Request& request : EveryPath(inputs)) {
    ExpectSameBits(request, inputs);
    const std::vector<Series> ladder = Must(Score(*rig_.client, request, inputs));
    for (size_t r = 0; r < ladder.size(); ++r) {
      Request alone = request;
      alone.renditions = {request.renditions[r]};
      EXPECT_EQ(ladder[r], ScoreAlone(alone, std::vector{inputs[0], inputs[r + 1]})[0])
          << "rendition " << r;
    }
  }
}

TEST_P(KernelsTest, AgreeOnModelScoresAlone) {
  for (const int depth : {8, 10}) {
    const std::vector<Clip> inputs = MakePair({{322, 182}, depth}, 5);
    Request request = RequestFor(inputs);
    request.features.clear();
    request.model_scores_only = true;
    ExpectSameBits(request, inputs);
  }
}

TEST_P(KernelsTest, AgreeOnLaddersAndConversions) {
  for (const Scaler scaler : {Scaler::kBicubic, Scaler::kLanczos}) {
    for (const Content content : {Content::kScene, Content::kExtremes}) {
      const auto make = [&](const Format& format, int distortion) {
        return MakeClip(format, 3, distortion, content);
      };
      std::vector<Clip> inputs = {make({{161, 91}}, 0),
                                  make({{161, 91}}, 1),
                                  make({{80, 46}}, 2),
                                  make({{500, 301}}, 3),
                                  make({{7, 3}}, 1),
                                  ToSemiPlanar(make({{161, 91}}, 4)),
                                  ToSemiPlanar(make({{107, 61}, 10}, 2)),
                                  make({{161, 91}, 10, Chroma::k444}, 1),
                                  make({{400, 60}, 16, Chroma::k422}, 2),
                                  make({{90, 90}, 12, Chroma::kMono}, 2)};
      if (content == Content::kExtremes) inputs[0].format.colour.range = ColourRange::kFull;
      Request request = RequestFor(inputs);
      request.features.push_back({"vif", {{"vif_enhn_gain_limit", "1.3"}}});
      request.scaler = scaler;
      ExpectSameBits(request, inputs);
    }
  }
  for (const std::string_view name : ingest::kKernels)
    EXPECT_TRUE(rig_.kernels.contains(std::string(name))) << name;
  // Only the GPU has kernels of its own for ladders.
  for (const std::string_view name : Engine::KernelNames()) {
    if (!name.ends_with("_ladder")) continue;
    EXPECT_EQ(rig_.kernels.contains(std::string(name)), on_gpu()) << name;
  }
}

TEST_P(KernelsTest, SurviveSamplesBeyondTheDepth) {
  for (const int depth : {10, 12}) {
    for (const Content content : {Content::kNoise, Content::kExtremes}) {
      std::vector<Clip> inputs = MakePair({{217, 179}, 16}, 3, content);
      inputs.push_back(MakeClip({{216, 40}, 16}, 3, 1, content));
      for (Clip& clip : inputs) clip.format.depth = depth;
      for (const Request& request : EveryPath(inputs))
        EXPECT_THAT(Score(*rig_.client, request, inputs), IsInvalid("out of range"));
    }
  }
  EXPECT_FALSE(rig_.lost);
}

VMAFD_ON_EACH_BACKEND(KernelsTest);

}  // namespace
}  // namespace vmafd::test
