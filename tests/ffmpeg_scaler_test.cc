// The scaler beside FFmpeg's, on every frame of real clips.

#include <fstream>

#include "nlohmann/json.hpp"
#include "tests/support/engine_test.h"
#include "tests/support/process.h"

namespace vmafd::test {
namespace {

struct Case {
  std::string scaler;
  bool up;
};

void PrintTo(const Case& given, std::ostream* out) {
  *out << given.scaler << (given.up ? "_up" : "_down");
}

class FfmpegScalerTest : public testing::TestWithParam<Case> {
 protected:
  std::string Decode(const std::string& from, const std::string& name,
                     const Arguments& filter = {}) {
    const Outcome outcome = RunProgram(Arguments{"ffmpeg", "-nostdin", "-v", "error", "-i", from} +
                                       filter + Arguments{folder_.Path(name)});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return folder_.Path(name);
  }

  nlohmann::json Pooled(const std::string& reference, const std::string& distorted,
                        const Arguments& flags) {
    const Outcome outcome =
        RunProgram(Arguments{Program("client/vmafc"), "-r", reference, "-d", distorted, "--scaler",
                             GetParam().scaler, "--model_dir", SharedFolder() + "/models", "--json",
                             "-o", "-"} +
                   flags);
    CHECK_EQ(outcome.status, 0) << outcome.err;
    const nlohmann::json log = nlohmann::json::parse(outcome.out);
    EXPECT_EQ(log["frames"].size(), 150u);
    return log["pooled_metrics"];
  }

  TempFolder folder_;
};

TEST_P(FfmpegScalerTest, IsWithin55DecibelsAndFiveHundredthsOfVmaf) {
  VMAFD_NEED_SHARED();
  VMAFD_NEED_PROGRAM("ffmpeg");
  const std::string clips = SharedFolder() + "/clips/seeking_";
  const std::string reference =
      Decode(clips + (GetParam().up ? "480p.mp4" : "288p.mp4"), "reference.y4m");
  const std::string rendition =
      Decode(clips + (GetParam().up ? "288p.mp4" : "480p_crf35.mp4"), "rendition.y4m");
  int width = 0;
  int height = 0;
  char tag = 0;
  std::string signature;
  ASSERT_TRUE(std::ifstream(reference) >> signature >> tag >> width >> tag >> height);
  const std::string scaled = Decode(
      rendition, "scaled.y4m",
      {"-vf",
       absl::StrCat("scale=", width, ":", height, ":flags=", GetParam().scaler, "+accurate_rnd")});

  const nlohmann::json psnr = Pooled(scaled, rendition, {"-n", "--feature", "psnr"});
  for (const char* plane : {"psnr_y", "psnr_cb", "psnr_cr"})
    EXPECT_GE(psnr[plane]["min"].get<double>(), 55) << plane;
  const auto vmaf = [&](const std::string& distorted) {
    return Pooled(reference, distorted, {"--model_scores_only"})["vmaf"]["mean"].get<double>();
  };
  const double ours = vmaf(rendition);
  const double theirs = vmaf(scaled);
  EXPECT_NEAR(ours, theirs, 0.05);
  std::cout << "Least PSNR of luma " << psnr["psnr_y"]["min"] << ", VMAF " << ours << " and "
            << theirs << "\n";
}

INSTANTIATE_TEST_SUITE_P(, FfmpegScalerTest,
                         testing::Values(Case{"bicubic", true}, Case{"bicubic", false},
                                         Case{"lanczos", true}, Case{"lanczos", false}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace vmafd::test
