// What users come to vmafc for, on real clips.

#include <csignal>
#include <filesystem>
#include <thread>

#include "absl/strings/str_split.h"
#include "tests/shell_fixture.h"

namespace vmafd::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class JobsTest : public ShellFixture {
 protected:
  void SetUp() override {
    ShellFixture::SetUp();
    if (IsSkipped() || HasFailure()) return;
    preamble_ = R"(made() { ff -i d.y4m $1 t.y4m; vmafc -r r.y4m -d t.y4m "${@:2}"; }; )";
    Prepare(
        "ff -i $CLIPS/seeking_480p.mp4 -frames:v 60 -s 360x240 r.y4m; ff -i "
        "$CLIPS/seeking_480p_crf35.mp4 -frames:v 60 -s 360x240 d.y4m");
    whole_ = Column(Log("vmafc -r r.y4m -d d.y4m --strict"));
  }

  std::vector<double> Part(int begin, int end) const {
    return {whole_.begin() + begin, whole_.begin() + end};
  }

  std::vector<Json> Lines(const std::string& name) const {
    const std::string text = std::filesystem::exists(folder_.Path(name)) ? folder_.Read(name) : "";
    std::vector<Json> lines;
    for (const std::string_view line : absl::StrSplit(
             std::string_view(text).substr(0, text.rfind('\n') + 1), '\n', absl::SkipEmpty()))
      lines.push_back(Json::parse(line));
    return lines;
  }

  std::vector<double> whole_;
};

TEST_P(JobsTest, ASlipIsNamedAndMendedOnlyOnRequest) {
  const Json late = Log("made '-vf tpad=start=3:start_mode=clone'");
  EXPECT_THAT(Told(late), HasSubstr("3 frames late; --offset 3 after it"));
  EXPECT_LT(late["pooled_metrics"]["vmaf"]["mean"], 30);
  EXPECT_EQ(Column(Log("vmafc -r r.y4m -d t.y4m --offset 3 --strict")), whole_);
  EXPECT_EQ(Column(Log("vmafc -r r.y4m -d t.y4m --find_offset 20 --strict")), whole_);
  EXPECT_EQ(Column(Log("vmafc -r r.y4m -d d.y4m --find_offset 20 --strict")), whole_);
  EXPECT_EQ(Column(Log("made '-vf trim=start_frame=12,setpts=N/25/TB' --find_offset 20")),
            Column(Log("vmafc -r r.y4m -d d.y4m --frame_skip_ref 12 --frame_skip_dist 12")));
  EXPECT_THAT(Told(Log(R"(made '-vf select=n-40,setpts=N/25/TB -s 180x120')")),
              HasSubstr("from frame 40 on, t.y4m seems to be 1 frame early; was a frame dropped?"));
  ExpectRefusal("cat d.y4m | vmafc -r r.y4m -d - --find_offset 5", "give --offset instead");
}

TEST_P(JobsTest, PairsByTime) {
  for (const char* rate : {"30", "50"})
    EXPECT_EQ(Column(Log(absl::StrCat("made '-vf fps=", rate, "' --pair_by_time --strict"))),
              whole_)
        << rate;
  const std::vector<double> held = Column(Log("made '-vf framestep=2' --pair_by_time --strict"));
  EXPECT_EQ(held, Column(Log("made '-vf framestep=2,fps=25'")));
  EXPECT_EQ(held.size(), 60u);
  // One frame is missing, and the others keep their times.
  const std::vector<double> gap =
      Column(Log("ff -i d.y4m -vf select=n-40 -fps_mode vfr -c:v ffv1 gap.mkv; vmafc -r r.y4m -d "
                 "gap.mkv --pair_by_time"));
  ASSERT_EQ(gap.size(), 60u);
  for (int i = 0; i < 60; ++i) EXPECT_EQ(gap[i] == whole_[i], i != 40) << i;
}

TEST_P(JobsTest, CropsAndMatchesRangesOnRequest) {
  EXPECT_EQ(Column(Log("made '-vf pad=400:300:22:30' --crop 360x240+22+30 --strict")), whole_);
  EXPECT_EQ(Column(Log("ff -i t.y4m -pix_fmt nv12 t.yuv; vmafc -r r.y4m -d t.yuv --raw "
                       "400x300:nv12 --crop 360x240+22+30 --feature psnr"),
                   "psnr_cr"),
            Column(Log("vmafc -r r.y4m -d d.y4m --feature psnr"), "psnr_cr"));
  const Json matched = Log("made '-vf scale=out_range=pc -color_range pc' --match_range --strict");
  EXPECT_THAT(Column(matched), testing::Pointwise(testing::DoubleNear(0.5), whole_));
  EXPECT_THAT(Told(matched, "conversions"), HasSubstr("full range to limited"));
}

TEST_P(JobsTest, RangesJoinIntoTheBitsOfTheWholeRun) {
  for (const auto& [range, begin, end] :
       {std::tuple{"0-19", 0, 20}, {"3-3", 3, 4}, {"20-44", 20, 45}, {"45-", 45, 60}}) {
    const Json log = Log(absl::StrCat("cat d.y4m | vmafc -r r.y4m -d - --strict --frames ", range));
    EXPECT_EQ(Column(log), Part(begin, end)) << range;
    EXPECT_EQ(log["frames"][0]["frameNum"], begin);
  }
  const std::vector<double> hfr =
      Column(Log("vmafc -r r.y4m -d d.y4m -m version=vmaf_v1.0.16_hfr_3d0h"));
  EXPECT_EQ(Column(Log("vmafc -r r.y4m -d d.y4m -m version=vmaf_v1.0.16_hfr_3d0h --frames 30-39")),
            std::vector(hfr.begin() + 30, hfr.begin() + 40));
  EXPECT_THAT(Told(Log("vmafc -r r.y4m -d d.y4m --frames 50-70")), HasSubstr("only 60 frames"));
}

TEST_P(JobsTest, PoolsAndFindsTheWorstFrames) {
  const Json log =
      Log("vmafc -r r.y4m -d d.y4m --model_scores_only --percentiles 10 --pool 5-7 --worst 2 "
          "--worst_dir worst");
  std::vector<double> sorted = whole_;
  std::ranges::sort(sorted);
  const Json& all = log["vmafd"]["statistics"][0];
  EXPECT_DOUBLE_EQ(all["median"], (sorted[29] + sorted[30]) / 2);
  EXPECT_NEAR(all["p10"], sorted[5] + 0.9 * (sorted[6] - sorted[5]), 1e-12);
  EXPECT_EQ(all["harmonic_mean"], log["pooled_metrics"]["vmaf"]["harmonic_mean"]);
  const double mean = (whole_[5] + whole_[6] + whole_[7]) / 3;
  EXPECT_NEAR(log["vmafd"]["statistics"][1]["stddev"],
              std::hypot(whole_[5] - mean, whole_[6] - mean, whole_[7] - mean) / std::sqrt(3),
              1e-12);

  const auto frame = std::ranges::min_element(whole_) - whole_.begin();
  const Json& worst = log["vmafd"]["worst"];
  ASSERT_EQ(worst.size(), 2u);
  EXPECT_EQ(worst[0]["frame"], frame);
  EXPECT_EQ(worst[1]["value"], sorted[1]);
  EXPECT_DOUBLE_EQ(worst[0]["time"], frame / 25.0);
  // Each image is that frame of its own input.
  for (const auto& [side, clip] : {std::pair{"reference", "r"}, {"distorted", "d"}}) {
    const Json image = Log(absl::StrCat("ff -i worst/frame$(printf %06d ", frame, ")_", side,
                                        ".png -pix_fmt yuv420p t.y4m; vmafc -n --feature psnr -r ",
                                        clip, ".y4m -d t.y4m --frame_skip_ref ", frame));
    EXPECT_GT(Column(image, "psnr_y").at(0), 45) << side;
    EXPECT_GT(Column(image, "psnr_cr").at(0), 40) << side;
  }
  // A skip renumbers the log, but not this.
  EXPECT_THAT(Sh("vmafc -r r.y4m -d d.y4m -n --feature float_psnr --frame_skip_ref 50 "
                 "--frame_skip_dist 50 --worst 1")
                  .out,
              ContainsRegex("worst float_psnr: [0-9.]+ at frame 5[0-9], 0:00:02"));
}

TEST_P(JobsTest, ALiveStreamIsScoredAsItComesAndAnInterruptLosesNothing) {
  Prepare("mkfifo live");
  // It sends 20 frames and a bit, and then holds the pipe open.
  const Process source(Script("exec >live; head -c $((20 * 129606 + 5000)) d.y4m; exec sleep 100"));
  Process vmafc(Script(
      "exec $VMAFC -r r.y4m -d live --lines lines --window 8 --precision max --json -o log"));
  while (Lines("lines").size() < 19 + 2) {
    ASSERT_TRUE(vmafc.running()) << vmafc.err();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(vmafc.id(), SIGINT);
  EXPECT_EQ(vmafc.Wait(), 130);
  EXPECT_THAT(vmafc.out(), HasSubstr("(incomplete: 20 frames)"));
  const std::vector<Json> lines = Lines("lines");
  EXPECT_EQ(lines[7]["metrics"]["vmaf"], whole_[7]);
  EXPECT_EQ(lines[8]["type"], "window");
  EXPECT_EQ(lines[8]["metrics"]["vmaf"]["min"], std::ranges::min(Part(0, 8)));
  EXPECT_EQ(lines.back()["complete"], false);
  const Json log = Json::parse(folder_.Read("log"));
  EXPECT_EQ(log["frames"].size(), 20u);
  EXPECT_EQ(log["vmafd"]["complete"], false);
  ExpectRefusal("vmafc -r r.y4m -d d.y4m --lines /dev/full -q -o log", "cannot write /dev/full");
}

TEST_P(JobsTest, ATerminalGetsAProgressBar) {
  const Outcome outcome =
      Sh(R"sh(mkfifo slow; { head -c 2000000 d.y4m; sleep 1; tail -c +2000001 d.y4m; } >slow &
      python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' $VMAFC -r r.y4m -d slow </dev/null)sh");
  EXPECT_THAT(outcome.out,
              ContainsRegex(R"(\[#+ +\] 1[0-9]/60 frames, [0-9]+ a second, 0:[0-9]+ left)"));
  EXPECT_THAT(outcome.out, HasSubstr("\r\033[Kvmaf: "));
  EXPECT_EQ(Sh("vmafc -r r.y4m -d d.y4m").err, "");
}

TEST_P(JobsTest, ALadderHasItsScoresAndBitrates) {
  Prepare(
      "vmafc -r $CLIPS/seeking_480p.mp4 -d $CLIPS/seeking_480p_crf35.mp4 -d "
      "$CLIPS/seeking_288p.mp4 --table t.json");
  const Json rows = Json::parse(folder_.Read("t.json"))["rows"];
  EXPECT_NEAR(rows[0]["metrics"]["vmaf"]["mean"], 64.264161, 1e-6);
  // libvmaf's, after FFmpeg's bicubic.
  EXPECT_NEAR(rows[1]["metrics"]["vmaf"]["mean"], 51.017, 0.05);
  EXPECT_NEAR(rows[1]["bitrate"], 373.265, 0.01);
}

VMAFD_IN_PROCESS_AND_BY_DAEMON(JobsTest);

}  // namespace
}  // namespace vmafd::test
