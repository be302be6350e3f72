// vmafc on compressed files has the bits of FFmpeg's decode scored as Y4M, whoever decodes.

#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "nlohmann/json.hpp"
#include "tests/coded_fixture.h"

namespace vmafd::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Scored {
  Json frames;
  // The log's part "vmafd".
  Json details;
  std::string err;

  std::string decoder() const { return details["reference"].value("decoder", ""); }
};

// PSNR reads chroma, and motion reads the frames on both sides. `lead` may pipe an input in.
Scored Vmafc(const Arguments& flags, const std::string& lead = "") {
  const Outcome outcome = RunProgram(
      Arguments{"bash", "-c", lead + " \"$@\"", "-", Program("client/vmafc"), "-n", "--feature",
                "psnr", "--feature", "motion", "--json", "--precision", "max", "-o", "-"} +
      flags);
  EXPECT_EQ(outcome.status, 0) << absl::StrJoin(flags, " ") << ": " << outcome.err;
  Json log = Json::parse(outcome.status == 0 ? outcome.out : R"({"vmafd": {"reference": {}}})");
  return {{log["frames"], log["pooled_metrics"]}, log["vmafd"], outcome.err};
}

Arguments Pair(const std::string& reference, const std::string& distorted = "partner.mkv") {
  return {"-r", Coded(reference), "-d", Coded(distorted)};
}

// The same command on the Y4M files, on the CPU.
Scored AsY4m(Arguments flags) {
  for (size_t i = 1; i < flags.size(); ++i) {
    if (flags[i - 1] == "-r" || flags[i - 1] == "-d")
      flags[i] += flags[i].ends_with(".y4m") ? "" : ".y4m";
  }
  return Vmafc(flags + Arguments{"--backend", "cpu"});
}

class CompressedFilesTest : public CodedFixture {
 protected:
  // In process, and through a daemon.
  std::vector<Arguments> Ways() {
    return {backend(), backend() + Arguments{"--server", (daemon_ ? *daemon_ : Start()).address()}};
  }

  enum class Hardware : uint8_t { kDecodesIt, kNeedNot };
  enum class Seeking : uint8_t { kWorks, kNeedNot };

  void ExpectTheBitsOfY4m(const std::string& clip, Hardware hardware,
                          Seeking seeking = Seeking::kWorks) {
    for (const Arguments& part :
         {Arguments{"--segment_frames", "8"}, Arguments{"--frames", "23-28"}}) {
      const Scored expected = AsY4m(Pair(clip) + part);
      for (const Arguments& way : Ways()) {
        SCOPED_TRACE(clip + " " + absl::StrJoin(way + part, " "));
        const Scored scored = Vmafc(Pair(clip) + way + part);
        EXPECT_TRUE(scored.frames == expected.frames) << scored.err;
        if (on_gpu() && hardware == Hardware::kDecodesIt) {
          EXPECT_THAT(scored.decoder(), testing::MatchesRegex("NVDEC, in the [a-z]+"));
        }
        if (seeking == Seeking::kWorks) {
          EXPECT_THAT(scored.err, Not(testing::ContainsRegex("trusted|failed|met an error")));
        }
      }
    }
    if (on_gpu() && hardware == Hardware::kDecodesIt) {
      EXPECT_EQ(daemon_->Scrape().at("vmafd_decoded_frames_total{decoder=\"software\"}"),
                software_frames_)
          << clip;
    }
    software_frames_ = daemon_->Scrape().at("vmafd_decoded_frames_total{decoder=\"software\"}");
  }

  // A copy of the clip, with some bytes overwritten at that share of its length.
  std::string Damaged(const std::string& clip, double place) {
    std::string bytes = Must(ReadFile(Coded(clip), 1 << 24));
    bytes.replace(static_cast<size_t>(place * bytes.size()), 120, 120, '\xfe');
    return folder_.Write(absl::StrCat(place, clip), bytes);
  }

  const TempFolder folder_;
  double software_frames_ = 0;
};

TEST_P(CompressedFilesTest, H264) {
  for (const char* clip :
       {"h264_pyramid.mp4", "h264_open.mp4", "h264_fields.mp4", "h264_cropped.mkv"})
    ExpectTheBitsOfY4m(clip, Hardware::kDecodesIt);
  for (const char* clip : {"h264_10bit.mp4", "h264_lossless.mkv", "h264_inset.mkv"})
    ExpectTheBitsOfY4m(clip, Hardware::kNeedNot);
}

TEST_P(CompressedFilesTest, Containers) {
  for (const char* clip :
       {"h264_open.ts", "h264_fragments.mp4", "h264_edited.mp4", "h264_bare.h264"})
    ExpectTheBitsOfY4m(clip, Hardware::kDecodesIt);
  for (const char* clip : {"h264_turned.mp4", "h264_mirrored.mp4"})
    ExpectTheBitsOfY4m(clip, Hardware::kNeedNot);
}

TEST_P(CompressedFilesTest, Hevc) {
  for (const char* clip :
       {"hevc_open.mp4", "hevc_closed.ts", "hevc_10bit.mkv", "hevc_444.mp4", "hevc_bare.hevc"})
    ExpectTheBitsOfY4m(clip, Hardware::kDecodesIt);
}

TEST_P(CompressedFilesTest, OtherCodecs) {
  for (const char* clip : {"vp9_odd.webm", "vp9_10bit.mp4"})
    ExpectTheBitsOfY4m(clip, Hardware::kDecodesIt);
  for (const char* clip : {"av1_grain.mp4", "prores.mov", "mpeg2.ts"})
    ExpectTheBitsOfY4m(clip, Hardware::kNeedNot);
  EXPECT_THAT(Vmafc(Pair("prores.mov") + Ways()[1]).decoder(),
              StartsWith("software, in the daemon: "));
}

TEST_P(CompressedFilesTest, FilesThatCannotBeSoughtInAreDecodedFromTheStart) {
  for (const char* clip : {"h264_refresh.mp4", "h264_joined.ts"})
    ExpectTheBitsOfY4m(clip, Hardware::kNeedNot, Seeking::kNeedNot);
}

TEST_P(CompressedFilesTest, ARangeDecodesOnlyFromTheKeyFrameBefore) {
  Vmafc(Pair("h264_pyramid.mp4", "h264_pyramid.mp4.y4m") + Ways()[1] +
        Arguments{"--frames", "32-33"});
  const auto samples = daemon_->Scrape();
  EXPECT_LE(samples.at(absl::StrCat("vmafd_decoded_frames_total{decoder=\"",
                                    on_gpu() ? "hard" : "soft", "ware\"}")),
            12);
  EXPECT_GT(samples.at("vmafd_packet_bytes_total"), 0);
}

TEST_P(CompressedFilesTest, Pipes) {
  for (const std::string clip :
       {"h264_open.ts", "h264_fragments.mp4", "hevc_bare.hevc", "vp9_odd.webm"}) {
    const Arguments part = {"--frame_skip_ref", "3", "--frame_cnt", "20"};
    const Scored expected = AsY4m(Pair(clip) + part);
    for (const Arguments& way : Ways()) {
      EXPECT_TRUE(Vmafc(Arguments{"-r", "-", "-d", Coded("partner.mkv")} + part + way,
                        "cat " + Coded(clip) + " |")
                      .frames == expected.frames)
          << clip;
    }
  }
}

TEST_P(CompressedFilesTest, EveryOptionWorksOnPackets) {
  const Arguments pair = Pair("h264_open.mp4");
  const Arguments cases[] = {
      Pair("h264_pyramid.mp4.y4m", "hevc_open.mp4"),
      Pair("hevc_10bit.mkv", "partner.mkv.y4m"),
      pair + Arguments{"-d", Coded("h264_edited.mp4"), "-d", Coded("vp9_odd.webm"), "-o",
                       "/dev/null", "-o", folder_.Path("log")},
      Pair("h264_edited.mp4") + Arguments{"--find_offset", "8"},
      Pair("h264_edited.mp4"),
      Pair("h264_open.mp4", "h264_open.mp4"),
      Pair("h264_open.mp4.y4m", "h264_open.mp4"),
      pair + Arguments{"--crop", "151x101+6+2"},
      pair + Arguments{"--fps", "10", "--pair_by_time"},
      pair + Arguments{"--fps", "40", "--pair_by_time"},
      pair + Arguments{"--subsample", "5", "--frame_skip_ref", "2", "--frame_cnt", "27"}};
  for (const Arguments& flags : cases) {
    const Scored expected = AsY4m(flags);
    for (const Arguments& way : Ways()) {
      SCOPED_TRACE(absl::StrJoin(flags + way, " "));
      const Scored scored = Vmafc(flags + way + Arguments{"--segment_frames", "8"});
      EXPECT_TRUE(scored.frames == expected.frames);
      for (const char* kind : {"warnings", "notes"}) {
        EXPECT_EQ(absl::StrReplaceAll(scored.details[kind].dump(), {{".y4m", ""}}),
                  absl::StrReplaceAll(expected.details[kind].dump(), {{".y4m", ""}}));
      }
      if (on_gpu() || way.size() > 2) {
        EXPECT_THAT(scored.details.dump(), Not(HasSubstr("software, in the client")));
      }
    }
  }
}

TEST_P(CompressedFilesTest, TheRangeIsMatchedAndTheWorstFramesAreDecodedAgain) {
  const std::string full =
      absl::StrReplaceAll(Must(ReadFile(Coded("partner.mkv.y4m"), 1 << 24)),
                          {{" XCOLORRANGE=LIMITED", ""}, {"MPEG2 W", "MPEG2 XCOLORRANGE=FULL W"}});
  const auto flags = [&](const char* pictures) {
    return Arguments{"-r",
                     folder_.Write("full.y4m", full),
                     "-d",
                     Coded("hevc_open.mp4"),
                     "--match_range",
                     "--worst",
                     "3",
                     "--worst_dir",
                     folder_.Path(pictures)};
  };
  const Scored expected = AsY4m(flags("expected"));
  EXPECT_THAT(expected.err, HasSubstr("limited range to full"));
  for (const Arguments& way : Ways()) {
    std::filesystem::remove_all(folder_.Path("scored"));
    const Scored scored = Vmafc(flags("scored") + way);
    EXPECT_TRUE(scored.frames == expected.frames);
    EXPECT_EQ(scored.details["worst"], expected.details["worst"]);
    EXPECT_EQ(RunProgram({"diff", "-r", folder_.Path("expected"), folder_.Path("scored")}).status,
              0);
  }
}

TEST_P(CompressedFilesTest, DamageIsNamedAndHasTheSameScoresEverywhere) {
  int flagged = 0;
  for (const char* clip : {"h264_open.mp4", "hevc_open.mp4"}) {
    for (const double place : {0.1, 0.36, 0.5, 0.8}) {
      const Arguments flags = {"-r", Damaged(clip, place), "-d", Coded("partner.mkv")};
      const Scored expected = Vmafc(flags + Arguments{"--backend", "cpu", "--threads", "1"});
      flagged += absl::StrContains(expected.err, "were decoded in software on one thread") ? 1 : 0;
      for (const Arguments& way : Ways()) {
        const Scored scored = Vmafc(flags + way + Arguments{"--segment_frames", "8"});
        EXPECT_TRUE(scored.frames == expected.frames)
            << flags[1] << ": " << scored.err << expected.err;
      }
    }
  }
  EXPECT_GE(flagged, 4);
}

TEST_P(CompressedFilesTest, ADaemonMayBeLimitedToSoftwareOrToFrames) {
  const Arguments pair = Pair("h264_open.mp4");
  const Scored expected = AsY4m(pair);
  const std::pair<Arguments, const char*> cases[] = {
      {{"--packets=software"}, "software, in the daemon: the daemon has --packets=software"},
      {{"--packets=off"}, "software, in the client: the daemon takes no packets"},
      {{"--packets=software", "--pinned_budget_mib=64"},
       "software, in the client: the session needs"}};
  for (const auto& [flags, decoder] : cases) {
    const Scored scored = Vmafc(pair + Arguments{"--server", Start(flags).address()});
    EXPECT_TRUE(scored.frames == expected.frames);
    EXPECT_THAT(scored.decoder(), StartsWith(decoder));
  }
}

TEST_P(CompressedFilesTest, AFleetSharesTheSegmentsAndSurvivesALoss) {
  const Arguments pair = Pair("h264_open.mp4");
  DaemonProcess doomed(backend(), "server/vmafd");
  const Arguments fleet = {"--server", Start().address() + "," + doomed.address(),
                           "--segment_frames", "8"};
  const Scored expected = AsY4m(pair);
  EXPECT_TRUE(Vmafc(pair + fleet).frames == expected.frames);
  for (const DaemonProcess* daemon : {&*daemon_, &doomed})
    EXPECT_GT(daemon->Scrape().at("vmafd_packet_bytes_total"), 0);

  // Lost as soon as it has a session, which is before that can have scored much.
  DaemonProcess lost(backend());
  const std::jthread killer([&] {
    lost.AwaitLine("opened by");
    kill(lost.id(), SIGKILL);
  });
  const Scored scored =
      Vmafc(pair + Arguments{"--server", daemon_->address() + "," + lost.address(),
                             "--segment_frames", "8"});
  kill(lost.id(), SIGKILL);
  EXPECT_TRUE(scored.frames == expected.frames);
}

TEST_P(CompressedFilesTest, FfmpegsLibrariesLoadOnlyForCompressedInput) {
  const auto loads = [&](const char* clip) {
    return absl::StrContains(Vmafc(Pair(clip, "partner.mkv.y4m") + backend(), "LD_DEBUG=files").err,
                             "libavformat");
  };
  EXPECT_FALSE(loads("h264_open.mp4.y4m"));
  EXPECT_TRUE(loads("h264_open.mp4"));
}

VMAFD_ON_EACH_BACKEND(CompressedFilesTest);

}  // namespace
}  // namespace vmafd::test
