#include "client/cli/command_line.h"

#include "absl/strings/str_split.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

using testing::ElementsAre;

absl::StatusOr<CommandLine> Parse(const std::string& flags) {
  return ParseCommandLine(absl::StrSplit("-r a -d b " + flags, ' ', absl::SkipEmpty()));
}

TEST(CommandLineTest, TheDefaultModelComesUnlessPredictionIsOff) {
  EXPECT_EQ(Parse("")->job.request.models.at(0).version, "vmaf_v0.6.1");
  EXPECT_TRUE(Parse("-n --feature psnr")->job.request.models.empty());
}

TEST(CommandLineTest, ReadsModelsAndFeatures) {
  ASSERT_OK_AND_ASSIGN(
      const CommandLine command,
      Parse(
          R"(-m path=c\:/m.json:name=x:disable_clip:vif.vif_enhn_gain_limit=1 -m version=v --feature psnr=enable_mse=true:min_sse=2)"));
  EXPECT_THAT(command.job.model_paths, ElementsAre("c:/m.json", ""));
  const ModelRequest& model = command.job.request.models[0];
  EXPECT_EQ(model.name, "x");
  EXPECT_TRUE(model.disable_clip);
  EXPECT_EQ(model.overrides.at(0).name, "vif");
  EXPECT_THAT(
      command.job.request.features.at(0).options,
      ElementsAre(testing::FieldsAre("enable_mse", "true"), testing::FieldsAre("min_sse", "2")));
}

TEST(CommandLineTest, RawFlagsDescribeEveryInputWithoutItsOwn) {
  ASSERT_OK_AND_ASSIGN(const CommandLine command,
                       Parse("-w 64 -h 48 -p 422 -b 12 -d c --raw 32x24:nv12"));
  EXPECT_EQ(command.job.inputs[1].raw, (Format{{64, 48}, 12, Chroma::k422}));
  EXPECT_EQ(command.job.inputs[2].raw, (Format{{32, 24}, 8, Chroma::k420, Layout::kSemiPlanar}));
}

TEST(CommandLineTest, TakesLibvmafsSpellings) {
  ASSERT_OK_AND_ASSIGN(const CommandLine command,
                       Parse("--re x --ou=y --j --th 0x10 --frame_c -1 --cpumask -1 --g 1 -c 3 -qn "
                             "--feature null --feature vif_cuda"));
  EXPECT_EQ(command.job.inputs[0].path, "x");
  EXPECT_THAT(command.report.logs, ElementsAre("y"));
  EXPECT_EQ(command.report.log_style.format, LogFormat::kJson);
  EXPECT_EQ(command.job.scorer.threads, 16);
  EXPECT_EQ(command.job.frame_count, 0);
  EXPECT_EQ(command.job.request.required_backend, Backend::kCpu);
  EXPECT_THAT(command.job.request.features, ElementsAre(FeatureRequest{"vif"}));
}

TEST(CommandLineTest, APrefixKeepsItsMeaningBesideLaterFlags) {
  ASSERT_OK_AND_ASSIGN(const CommandLine command,
                       Parse("--ra 4x4:nv12 --pr 5 --str --match --fi 3 --de 1 --th 2"));
  EXPECT_TRUE(command.job.inputs[1].raw && command.demands.strictness.is_on() &&
              command.job.match_range);
  EXPECT_EQ(command.report.log_style.digits, 5);
  EXPECT_EQ(command.job.offset_reach, 3);
  EXPECT_EQ(command.job.scorer.gpu, 1);
  EXPECT_EQ(command.job.scorer.threads, 2);
}

TEST(CommandLineTest, ANumberMeansWhatItSays) {
  ASSERT_OK_AND_ASSIGN(const CommandLine command,
                       Parse("--offset 010 --frame_cnt 4294967297 --frame_skip_ref 0x10 "
                             "--cpumask 0xffffffffffffffff"));
  EXPECT_EQ(command.job.inputs[1].offset, 10);
  EXPECT_EQ(command.job.frame_count, 4294967297);
  EXPECT_EQ(command.job.reference_skip, 16);
  EXPECT_EQ(Parse("--offset -0x10")->job.inputs[1].offset, -16);
  for (const char* flags : {"--subsample -3", "--frame_cnt -2", "--frame_skip_dist -1",
                            "--threads -2", "--frame_cnt 18446744073709551617"})
    EXPECT_THAT(Parse(flags).status(), test::IsInvalid("must be a whole number from 0")) << flags;
}

TEST(CommandLineTest, PresetsAndUnnamedModelsGetTheirNames) {
  const auto names = [](const std::string& flags) {
    const Request request = Parse(flags)->job.request;
    std::string all;
    for (const ModelRequest& model : request.models) all += model.name + " ";
    for (const FeatureRequest& feature : request.features)
      all += feature.name + std::string(feature.options.size(), '+') + " ";
    return all;
  };
  EXPECT_EQ(names("-m version=a -m version=b -m path=c/d.json"), "vmaf b d ");
  EXPECT_EQ(names("-m version=a --nflx_ctc v1.0"), "a vmaf vmaf_neg psnr++ float_ssim++ cambi ");
  EXPECT_EQ(names("--aom_ctc v2.0"),
            "vmaf vmaf_neg psnr+++ ciede float_ssim++ float_ms_ssim++ psnr_hvs ");
  EXPECT_EQ(names("--aom_ctc v7.0"),
            "vmaf vmaf_neg psnr+++ ciede float_ssim+++ float_ms_ssim++ psnr_hvs cambi ");
}

TEST(CommandLineTest, AnErrorNamesTheFlag) {
  const std::pair<const char*, const char*> cases[] = {
      {"--threads x", "--threads"},
      {"-w 64", "all of -w, -h, -p and -b"},
      {"-w 64 -h 48 -p 411 -b 8", "'411'"},
      {"-w 64 -h 48 -p nv12 -b 10", "nv12 has 8 bits"},
      {"-o", "-o needs a value"},
      {"-z", "'-z'"},
      {"stray", "'stray'"},
      {"-d c -o x", "one -o for each -d"},
      {"-d c -o x -o x", "two logs"},
      {"-m name=x", "version=NAME or path=FILE"},
      {"-m version=a:name=x -m version=b:name=x", "two models are named"},
      {"--aom_ctc proposed", "v1.0 to v7.0"},
      {"--cpumask all", "--cpumask"},
      {"--frames 9-3", "FIRST-LAST"},
      {"--crop 4x4", "LEFT+TOP"},
      {"-r c --offset 1", "must follow a -d"},
      {"--percentiles 1,101", "from 0 to 100"},
      {"--window 5", "needs --lines"},
      {"--html x --lines x", "two logs"},
      {"--fps 0", "above 0"},
      {"--rotate 45", "0, 90, 180 or 270"},
      {"--matrix rgb", "one of bt709"},
      {"--range 1", "one of limited"},
      {"--aspect 16:0", "as 16:9"},
      {"--deinterlace yes", "frames or fields"},
      {"-r c --stream all", "must be one stream"},
      {"--backend gpu", "auto, cuda or cpu"},
      {"--precision 18", "from 1 to 17"},
      {"--scale 720", "WIDTHxHEIGHT"},
      {"--server h:1 --device 1", "--device"},
      {"-r - -d -", "only one input"}};
  for (const auto& [flags, cause] : cases)
    EXPECT_THAT(Parse(flags).status(), test::IsInvalid(cause)) << flags;
}

}  // namespace
}  // namespace vmafd
