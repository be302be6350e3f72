// vmafc from a shell, in process and through a daemon.

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/support/engine_test.h"
#include "tests/support/process.h"
#include "tests/support/test_model.h"

namespace vmafd::test {
namespace {

using testing::HasSubstr;

class VmafcTest : public testing::TestWithParam<std::string> {
 protected:
  VmafcTest() {
    folder_.Write("vmaf_v0.6.1.json", kTestModel);
    if (GetParam() == "in_process") return;
    daemon_.emplace(Arguments{"--backend=cpu"});
    command_ = command_ + Arguments{"--server", daemon_->address()};
    if (GetParam() == "grpc") command_.emplace_back("--no_shared_memory");
  }

  Outcome Vmafc(const Arguments& flags) { return RunProgram(command_ + flags); }

  // The model's scores in a log.
  std::vector<double> Logged(const std::string& name) {
    std::vector<double> scores;
    const nlohmann::json log = nlohmann::json::parse(folder_.Read(name));
    for (const nlohmann::json& frame : log["frames"]) scores.push_back(frame["metrics"]["vmaf"]);
    return scores;
  }

  std::vector<double> Scores(const Arguments& flags) {
    const Outcome outcome = Vmafc(flags + Arguments{"-q", "-o", folder_.Path("log")});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    return Logged("log");
  }

  static Series Expected(const std::vector<Clip>& pair) {
    return ScoreAlone(RequestFor(pair), pair)[0];
  }

  TempFolder folder_;
  std::optional<DaemonProcess> daemon_;
  Arguments command_ = {
      Program("client/vmafc"), "--model_dir", folder_.path(), "--backend", "cpu", "--json",
      "--precision",           "max"};
  const std::vector<Clip> pair_ = MakePair({{67, 51}, 10}, 70);
  const Series expected_ = Expected(pair_);
  const std::string reference_ = folder_.Write("ref.y4m", ToY4m(pair_[0]));
  const std::string distorted_ = folder_.Write("dis.y4m", ToY4m(pair_[1]));
  const Arguments files_ = {"-r", reference_, "-d", distorted_};
};

TEST_P(VmafcTest, PrintsThePooledScore) {
  const Outcome outcome = Vmafc(files_);
  ASSERT_THAT(outcome.out, testing::StartsWith("vmaf: ")) << outcome.err;
  EXPECT_EQ(std::stod(outcome.out.substr(6)), expected_.summary.pooled.back().mean);
}

TEST_P(VmafcTest, ReadsY4mRawAndPipes) {
  const std::vector<double> expected = expected_.Column("vmaf");
  EXPECT_EQ(Scores(files_ + Arguments{"--threads", "3"}), expected);
  const Arguments raw = {
      "-r", folder_.Write("ref.yuv", ToRaw(pair_[0])), "-w", "67", "-h", "51", "-p", "420", "-b",
      "10"};
  EXPECT_EQ(Scores(raw + Arguments{"-d", folder_.Write("dis.yuv", ToRaw(pair_[1]))}), expected);
  EXPECT_EQ(Scores(raw + Arguments{"-d", folder_.Write("dis.p010", ToRaw(ToSemiPlanar(pair_[1]))),
                                   "--raw", "67x51:p010"}),
            expected);
  command_ = Arguments{"sh", "-c", R"(cat "$0" | "$@")", distorted_} + command_;
  EXPECT_EQ(Scores({"-r", reference_, "-d", "-"}), expected);
}

// In process, frames of this size are mapped, unless their samples lie at odd places.
TEST_P(VmafcTest, ReadsLargeFramesAtAnyPlaceInAFile) {
  for (const int depth : {8, 10}) {
    const std::vector<Clip> pair = MakePair({{961, 547}, depth}, 3);
    const std::vector<double> expected = Expected(pair).Column("vmaf");
    for (const char* tag : {" Xa", " Xab"}) {
      const auto write = [&](const char* name, const Clip& clip) {
        std::string bytes = ToY4m(clip);
        return folder_.Write(name, bytes.insert(bytes.find('\n'), tag));
      };
      EXPECT_EQ(Scores({"-r", write("a.y4m", pair[0]), "-d", write("b.y4m", pair[1])}), expected);
    }
  }
}

TEST_P(VmafcTest, AFileThatShrinksUnderTheKernelsGivesAnErrorAndNoWrongScore) {
  // Longer than the ring.
  const std::vector<Clip> pair = MakePair({{1920, 1080}}, 12);
  const std::string reference = folder_.Write("a.y4m", ToY4m(pair[0]));
  const std::string distorted = folder_.Write("b.y4m", ToY4m(pair[1]));
  // The reference fills the ring while the rendition is held up.
  const std::string script = R"(ref=$0 dis=$1; shift
      { head -c 2000000 "$dis"; sleep 1; truncate -s 1000000 "$ref"; tail -c +2000001 "$dis"; } | "$@")";
  command_ = Arguments{"sh", "-c", script, reference, distorted} + command_;
  const Outcome outcome =
      Vmafc({"-r", reference, "-d", "-", "-n", "--feature", "psnr", "--lines", "-"});
  EXPECT_EQ(outcome.status, 234) << outcome.err;
  EXPECT_THAT(outcome.err, testing::ContainsRegex("a.y4m (is|was) cut short"));
  // Frames that were copied in time may be scored.
  Request request = RequestFor(pair);
  request.models.clear();
  const std::vector<double> expected = ScoreAlone(request, pair)[0].Column("psnr_y");
  for (const std::string_view line : absl::StrSplit(outcome.out, '\n', absl::SkipEmpty())) {
    const nlohmann::json told = nlohmann::json::parse(line);
    if (told["type"] != "frame") continue;
    EXPECT_EQ(told["metrics"]["psnr_y"], expected.at(told["frame"]));
  }
}

TEST_P(VmafcTest, StopsAtTheFrameCount) {
  EXPECT_EQ(Scores(files_ + Arguments{"--frame_cnt", "5"}),
            Expected(MakePair(pair_[0].format, 5)).Column("vmaf"));
}

TEST_P(VmafcTest, WritesALogForEachRendition) {
  const Clip small = MakeClip({{40, 30}}, 9, 3);
  const Outcome outcome =
      Vmafc(files_ + Arguments{"-d", folder_.Write("small.y4m", ToY4m(small)), "-o",
                               folder_.Path("a"), "-o", folder_.Path("b")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(Logged("a"), expected_.Column("vmaf"));
  EXPECT_EQ(Logged("b"), Expected({pair_[0], small}).Column("vmaf"));
  EXPECT_THAT(folder_.Read("b"),
              HasSubstr("distorted: 40x30 4:2:0 8-bit to 67x51 4:2:0 10-bit, bicubic"));
  EXPECT_THAT(outcome.err, HasSubstr("only the first 9 frames"));
}

TEST_P(VmafcTest, AFailureNamesItsCauseAndKeepsTheOldLog) {
  Clip bright = pair_[1];
  SetSample(bright.format, bright.pictures[1], 5, 2000);
  const std::tuple<Arguments, int, const char*> cases[] = {
      {{"-r", reference_}, 1, "-d"},
      {files_ + Arguments{"--sharp"}, 1, "--sharp"},
      {{"-r", reference_, "-d", folder_.Path("none.y4m")}, 255, "none.y4m"},
      {{"-r", reference_, "-d", folder_.Write("bright.y4m", ToY4m(bright))},
       255,
       "bright.y4m): plane Y has the sample 2000"},
      {files_ + Arguments{"-m", "version=vmaf_v9"}, 255, "unknown model 'vmaf_v9'"},
      {files_ + Arguments{"--feature", "psnr=colour=true"}, 255, "unknown option 'colour'"},
      {files_ + (daemon_ ? Arguments{"--backend", "cuda"}
                         : Arguments{"--backend", "cuda", "--device", "99"}),
       255, daemon_ ? "requires the cuda back end" : "no usable GPU"}};
  for (const auto& [flags, status, cause] : cases) {
    const Outcome outcome = Vmafc(flags + Arguments{"-o", folder_.Write("log", "old")});
    EXPECT_EQ(outcome.status, status) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(folder_.Read("log"), "old");
  }
  EXPECT_THAT(Vmafc(files_ + Arguments{"-o", distorted_}).err, HasSubstr("would replace an input"));
}

INSTANTIATE_TEST_SUITE_P(, VmafcTest, testing::Values("in_process", "shared_memory", "grpc"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace vmafd::test
