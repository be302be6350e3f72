// The inputs that users bring, each with its right result.

#include "tests/shell_fixture.h"

namespace vmafd::test {
namespace {

using testing::ContainsRegex;
using testing::DoubleNear;
using testing::HasSubstr;

class AwkwardInputsTest : public ShellFixture {
 protected:
  void SetUp() override {
    ShellFixture::SetUp();
    if (IsSkipped() || HasFailure()) return;
    // `pair SUFFIX SIZE FORMAT` writes a sharp rSUFFIX and a blurred dSUFFIX. `tagged EDIT` scores
    // d.y4m with an edited header.
    preamble_ = R"(
      one() { ff -f lavfi -i testsrc2=s=352x288:r=25 -frames:v 3 -strict -1 -vf "format=yuv444p,$4,scale=$2,format=$3,setparams=range=tv" $1; }
      pair() { one r$1 $2 $3 null && one d$1 $2 $3 gblur=sigma=1; }
      tagged() { sed "1$1" d.y4m >t.y4m; vmafc -r r.y4m -d t.y4m "${@:2}"; }
      shaped() { pair x.y4m $1 $2; vmafc -r rx.y4m -d dx.y4m "${@:3}"; }
      made() { ff -i d.y4m $1 -strict -1 t.y4m; vmafc -r r.y4m -d t.y4m "${@:2}"; }
      export LC_ALL=C; )";
    Prepare("pair .y4m 352x288 yuv420p");
    base_ = Column(Log("vmafc -r r.y4m -d d.y4m"));
  }

  // The figures are libvmaf's scalar code's, for the pictures that the pinned FFmpeg makes.
  void ExpectScores(const Json& log, const std::vector<double>& expected,
                    double tolerance = 5e-5) const {
    const std::vector<double> scores = Column(log);
    ASSERT_GE(scores.size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(scores[i], expected[i], tolerance);
  }

  std::vector<double> base_;
};

TEST_P(AwkwardInputsTest, HeadersAndFormatsGiveTheBaseScores) {
  ExpectScores(Log("vmafc -r r.y4m -d d.y4m --strict"), {74.2197, 76.2871, 76.7065});
  const std::pair<const char*, const char*> cases[] = {
      {"tagged s/C420jpeg/C420mpeg2/", "^$"},
      {"tagged 's/ C420.*//'", "^$"},
      {"tagged s/C420jpeg/C420paldv/", "^$"},
      {"tagged 's/ Ip//'", "^$"},
      {"tagged s/F25:1/F0:0/", "^$"},
      {"tagged 's/ F25:1//'", "^$"},
      {"tagged s/F25:1/F250001:10000/", "^$"},
      {"tagged 's/ Ip/ It/'", "interlaced"},
      {R"sh(tagged "s/\$/ X$(printf %04000d 0)/")sh", "^$"},
      {R"sh(sed "s/FRAME\$/FRAME Ip X$(printf %0100d 0)/" d.y4m | vmafc -r r.y4m -d -)sh", "^$"},
      {"tagged s/LIMITED/FULL/", "limited range but t.y4m has full; --match_range"},
      {"tagged s/F25:1/F50:1/", "25 frames a second but t.y4m has 50.*--pair_by_time"},
      {"shaped 352x288 yuv422p", "^$"},
      {"shaped 352x288 yuv422p10le", "^$"},
      {"shaped 352x288 yuv444p12le", "^$"},
      {"made '-pix_fmt yuv420p10le'", "^$"},
      {"made '-pix_fmt yuv444p'", "^$"},
      {"ff -i d.y4m d.yuv; vmafc -r r.y4m -d d.yuv -w 352 -h 288 -p 420 -b 8", "^$"},
      {"ff -i d.y4m -c:v ffv1 d.mkv; vmafc -r r.y4m -d d.mkv -w 352 -h 288 -p 420 -b 8", "^$"}};
  for (const auto& [command, warnings] : cases) {
    const Json log = Log(command);
    EXPECT_EQ(Column(log), base_) << command;
    EXPECT_THAT(Told(log), ContainsRegex(warnings)) << command;
  }
  EXPECT_TRUE(Log("tagged 's/ F25:1//'")["vmafd"]["distorted"]["frame_rate"].is_null());
  EXPECT_THAT(Told(Log("made '-pix_fmt yuv420p10le'"), "conversions"),
              HasSubstr("8-bit to 352x288 4:2:0 10-bit"));
  EXPECT_THAT(Told(Log("made '-pix_fmt yuv444p' --feature psnr"), "conversions"),
              HasSubstr("4:4:4 8-bit to 352x288 4:2:0"));
  EXPECT_EQ(Sh("tagged 's/ Ip/ It/' --strict").status, 2);
  for (const char* gray : {"gray", "gray10le"})
    EXPECT_EQ(Column(Log(absl::StrCat("shaped 352x288 ", gray))).size(), 3u);
  EXPECT_EQ(
      Column(Log("shaped 352x288 yuv420p16le")),
      Column(Log(
          "pair x.yuv 352x288 yuv420p16le; vmafc -r rx.yuv -d dx.yuv -w 352 -h 288 -p 420 -b 16")));
}

TEST_P(AwkwardInputsTest, WhatCannotBeScoredIsRefusedByName) {
  const std::pair<const char*, const char*> cases[] = {
      {R"sh(tagged "s/\$/ X$(printf %09000d 0)/")sh", "t.y4m.*longer than the limit"},
      {"tagged s/W352/W0/", "t.y4m.*0x288 is impossible"},
      {"tagged 's/W352 H288/W100000 H100000/'", "100000x100000 is impossible"},
      {"shaped 352x288 gray --feature ciede", "ciede: it needs chroma"},
      {"shaped 352x288 yuv411p", "'411'"},
      {"shaped 16x16 yuv420p", "adm needs frames of at least 17x17"},
      {"shaped 176x144 yuv420p --feature float_ms_ssim --threads 2",
       "float_ms_ssim needs frames of at least 176x176"},
      {"shaped 176x144 yuv420p --feature cambi", "cambi: .*at least 216"},
      {"shaped 256x144 yuv420p -m version=vmaf_v1.0.16_3d0h",
       "speed_chroma: .*160x160.*scale the inputs up"},
      {"head -1 d.y4m >t.y4m; vmafc -r t.y4m -d t.y4m", "t.y4m has no frames"},
      {"pair .yuv 352x288 yuv420p; vmafc -r r.yuv -d d.yuv -w 320 -h 288 -p 420 -b 8",
       "r.yuv .*no whole number of frames"},
      {"vmafc -r r.y4m -d d.yuv -w 288 -h 352 -p 420 -b 8", "r.y4m says that it is 352x288"},
      {"vmafc -r r.yuv -d d.yuv", "r.yuv is not Y4M.*For raw video give -w"},
      {"pair x.yuv 352x288 yuv420p16le; vmafc -r rx.yuv -d dx.yuv -w 352 -h 288 -p 420 -b 10",
       "frame 0 of .*rx.yuv.*plane Y has the sample [0-9]+"},
      {"vmafc -r r.y4m -d d.y4m --feature psnr=bogus=1", "unknown option 'bogus'.*enable_apsnr"},
      {"mkfifo never; vmafc -r never -d d.y4m -o nodir/x.json", "cannot write nodir/x.json"},
      {"vmafc -r never -d d.y4m --html nodir/x.html", "cannot write nodir/x.html"},
      {"vmafc -r r.y4m -d http://127.0.0.1:9/d.mp4", "not a local file; give --allow_network"},
      {"vmafc -r r.y4m -d .", "is a folder"},
      {"ff -i d.y4m -c:v ffv1 d.mkv; VMAFD_FFMPEG_DIR=. vmafc -r r.y4m -d d.mkv",
       "d.mkv.*there is no ffmpeg"},
      {"vmafc -r r.y4m -d d.y4m --crop 64x64+300+0", "crop reaches beyond d.y4m"},
      {"vmafc -r r.y4m -d d.y4m --frames 5-9", "no frames in the range"},
      {"vmafc -r r.y4m -d d.y4m --frame_skip_dist 3", "d.y4m has no frames from frame 3 on"},
      {"tagged 's/ F25:1//' --pair_by_time", "needs the frame rate of t.y4m"}};
  for (const auto& [command, cause] : cases) ExpectRefusal(command, cause);
}

TEST_P(AwkwardInputsTest, EverySizeHasTheScalarBits) {
  const Json odd = Log("shaped 351x287 yuv420p");
  ExpectScores(odd, {73.8009, 76.1012, 76.4964});
  EXPECT_EQ(Column(odd), Column(Log("shaped 351x287 yuv444p")));
  EXPECT_EQ(Column(odd), Column(Log("pair x.yuv 351x287 yuv420p; vmafc -r rx.yuv -d dx.yuv -w 351 "
                                    "-h 287 -p 420 -b 8 --frame_cnt 3")));
  EXPECT_EQ(Column(Log("shaped 16x16 yuv420p -n --feature psnr"), "psnr_y").size(), 3u);
  EXPECT_EQ(Column(Log("shaped 32x32 yuv420p --threads 1")),
            Column(Log("shaped 32x32 yuv420p --threads 3")));
  ExpectScores(Log("shaped 66x66 yuv420p"), {95.3598415, 97.4120043, 97.8992167}, 1e-6);
  ExpectScores(Log("shaped 322x240 yuv420p"), {75.8746197, 78.3033263, 79.1091600}, 1e-6);
  EXPECT_EQ(
      Column(Log("shaped 256x144 yuv420p -m version=vmaf_v1.0.16_3d0h --scale 640x360")).size(),
      3u);
  EXPECT_EQ(Column(Log("shaped 7680x4320 yuv420p --frame_cnt 1")).size(), 1u);
  // The ring alone takes 324,000 KiB.
  if (!daemon_) ExpectRefusal("ulimit -v 400000; vmafc -r rx.y4m -d dx.y4m --threads 1", "memory");
}

TEST_P(AwkwardInputsTest, LengthsAndRawFiles) {
  Json log = Log("head -c -1000 d.y4m >t.y4m; vmafc -r r.y4m -d t.y4m", 234);
  EXPECT_EQ(log["frames"].size(), 2u);
  EXPECT_EQ(log["vmafd"]["complete"], false);
  EXPECT_THAT(Told(log), HasSubstr("t.y4m is cut short in frame 2"));
  EXPECT_THAT(Sh("cat t.y4m | vmafc -r t.y4m -d -").out, HasSubstr("(incomplete: 2 frames)"));

  log = Log("made '-frames:v 2'");
  EXPECT_EQ(log["frames"].size(), 2u);
  EXPECT_THAT(Told(log), HasSubstr("\"t.y4m\" ended before \"r.y4m\", so only the first 2 frames"));
  EXPECT_THAT(Told(Log("made '-vf tpad=start=1:start_mode=clone -frames:v 3'")),
              HasSubstr("from frame 1 on, t.y4m seems to be 1 frame late"));
  EXPECT_THAT(Column(Log("ff -i r.y4m -frames:v 1 s.y4m; ff -i d.y4m -frames:v 1 t.y4m; vmafc -r "
                         "s.y4m -d t.y4m"),
                     "integer_motion2"),
              testing::ElementsAre(0));

  log = Log("pair .yuv 352x288 yuv420p; vmafc -r r.yuv -d d.yuv -w 288 -h 352 -p 420 -b 8");
  EXPECT_THAT(Told(log, "notes"), HasSubstr("reading r.yuv as raw video of 288x352"));
  log = Log(
      "pair 10.yuv 352x288 yuv420p10le; vmafc -r r10.yuv -d d10.yuv -w 352 -h 288 -p 420 -b 16");
  EXPECT_THAT(Told(log), HasSubstr("no sample of r10.yuv exceeds 1023"));
  ExpectScores(log, {95.5634721, 95.5898645, 95.5818314}, 1e-6);
}

TEST_P(AwkwardInputsTest, ContentAndOptions) {
  const Json same =
      Log("vmafc -r r.y4m -d r.y4m --feature psnr --feature psnr_hvs --feature ciede --strict");
  const Json& first = same["frames"][0]["metrics"];
  EXPECT_THAT(first["vmaf"].get<double>(), DoubleNear(97.43, 0.005));
  EXPECT_EQ(first["psnr_y"], 60);
  EXPECT_TRUE(first["psnr_hvs"].is_null() && first["ciede2000"].is_null());
  EXPECT_THAT(Told(same, "notes"), HasSubstr("identical"));
  EXPECT_EQ(Told(Log("vmafc -r r.y4m -d d.y4m"), "notes"), "");
  EXPECT_THAT(Sh("vmafc -r r.y4m -d r.y4m -n --feature ciede --csv -o -").out,
              HasSubstr("\n0,inf,\n"));
  EXPECT_EQ(Column(Log("ff -i r.y4m -vf lutyuv=u=128:v=128 t.y4m; vmafc -r r.y4m -d t.y4m")),
            Column(same));

  Prepare(
      "for c in black white; do ff -f lavfi -i color=$c:s=352x288 -frames:v 3 -pix_fmt yuv420p "
      "$c.y4m; done");
  for (const char* colour : {"black", "white"})
    EXPECT_EQ(Sh(absl::StrCat("vmafc -r black.y4m -d ", colour, ".y4m")).out, "vmaf: 97.428043\n");
  EXPECT_EQ(Sh("vmafc -r black.y4m -d white.y4m -m version=vmaf_v1.0.16_3d0h").out,
            "vmaf: 100.000000\n");
  // Hard noise, from a hash so that it does not depend on FFmpeg's threads.
  ExpectScores(
      Log(R"(ff -f lavfi -i "nullsrc=s=352x288,format=yuv420p,geq=lum='255*gt(mod(X*X*7919+Y*Y*104729+X*Y*31+N*577,1009),504)':cb=128:cr=128" -frames:v 2 s.y4m; ff -i s.y4m -vf hflip t.y4m; vmafc -r s.y4m -d t.y4m -m version=vmaf_v0.6.1:disable_clip)"),
      {6.9352616, 41.7528141}, 1e-6);

  // A byte-order mark, CRLF and other spacing, in a folder with a colon.
  Prepare(
      R"(mkdir m:1; { printf '\xef\xbb\xbf'; sed 's/^ */\t/; s/$/\r/' $VMAFD_MODEL_DIR/vmaf_v0.6.1.json; } >m:1/model.json)");
  EXPECT_EQ(Column(Log(R"(vmafc -r r.y4m -d d.y4m -m 'path=m\:1/model.json')")), base_);
  EXPECT_THAT(Told(Log("vmafc -r r.y4m -d d.y4m --subsample 2")), HasSubstr("an even --subsample"));
}

TEST_P(AwkwardInputsTest, ContainersGiveEveryFrameOnce) {
  Prepare(
      "ff -i d.y4m -c:v ffv1 d.mkv; cp d.mkv 'pipe:a b.mkv'; ff -i d.y4m -c:v rawvideo d.nut; ff "
      "-i d.y4m -vf 'setpts=N*N*7/TB/25' -fps_mode vfr -c:v ffv1 uneven.mkv");
  for (const char* command :
       {"vmafc -r r.y4m -d d.nut", "vmafc -r r.y4m -d 'pipe:a b.mkv'",
        "cat d.mkv | vmafc -r r.y4m -d -", "vmafc -r r.y4m -d - <d.mkv",
        "vmafc -r <(cat r.y4m) -d <(cat d.mkv)", "vmafc -r r.y4m -d uneven.mkv"}) {
    EXPECT_EQ(Column(Log(command)), base_) << command;
  }
  for (const char* coded : {"-c:v mpeg4 -bf 1 e.mp4", "-c:v mpeg4 e.mov", "-c:v libvpx-vp9 e.webm",
                            "-c:v libvpx e.ivf", "-c:v mpeg2video e.ts", "-c:v mjpeg e.avi"}) {
    Prepare(absl::StrCat(
        "set -- ", coded,
        "; ff -i d.y4m $@; cp ${@: -1} coded; ff -i coded -fps_mode passthrough -strict -1 e.y4m"));
    EXPECT_EQ(Column(Log("vmafc -r r.y4m -d coded")), Column(Log("vmafc -r r.y4m -d e.y4m")))
        << coded;
  }
  // The user's own FFmpeg.
  for (const char* command : {"vmafc -r r.y4m -d uneven.mkv", "vmafc -r r.y4m -d - <d.mkv",
                              "cat d.nut | vmafc -r r.y4m -d -"}) {
    const Json log =
        Log(absl::StrCat("export VMAFD_FFMPEG_DIR=$(dirname $(command -v ffmpeg)); ", command));
    EXPECT_EQ(Column(log), base_) << command;
    EXPECT_THAT(log["vmafd"].dump(), HasSubstr("$VMAFD_FFMPEG_DIR is set"));
  }
  // FFmpeg's own Y4M is wrong at this size.
  Prepare(
      "pair x.yuv 351x287 yuv420p10le; for s in r d; do ff -s 351x287 -pix_fmt yuv420p10le -i "
      "${s}x.yuv -c:v ffv1 ${s}x.mkv; done");
  EXPECT_EQ(Column(Log("vmafc -r rx.mkv -d dx.mkv")),
            Column(Log("vmafc -r rx.yuv -d dx.yuv -w 351 -h 287 -p 420 -b 10")));
  EXPECT_THAT(Told(Log("ff -i d.y4m -c:v png rgb.mov; vmafc -r r.y4m -d rgb.mov"), "conversions"),
              HasSubstr("rgb24 to yuv"));
  // Both convert as FFmpeg's program does.
  EXPECT_EQ(
      Column(Log("vmafc -r r.y4m -d rgb.mov")),
      Column(Log("VMAFD_FFMPEG_DIR=$(dirname $(command -v ffmpeg)) vmafc -r r.y4m -d rgb.mov")));
  EXPECT_THAT(Told(Log("head -c -9000 d.mkv >cut.mkv; vmafc -r r.y4m -d cut.mkv", 234)),
              HasSubstr("incomplete: cut.mkv: it is cut short"));
}

TEST_P(AwkwardInputsTest, ColourTagsChooseTheMatrixAndWarnOfHdr) {
  Prepare(
      "tag() { for s in r d; do ff -i $s.y4m -vf setparams=$2 -c:v ffv1 $s$1.mkv; done; }; tag 601 "
      "colorspace=bt470bg; tag pq color_trc=smpte2084:colorspace=bt2020nc");
  const auto score = [&](const char* flags) {
    return Column(Log(absl::StrCat("vmafc -n ", flags)), "ssimulacra2");
  };
  EXPECT_EQ(score("-r r601.mkv -d d601.mkv --feature ssimulacra2"),
            score("-r r.y4m -d d.y4m --feature ssimulacra2=yuv_matrix=1"));
  EXPECT_EQ(score("-r r601.mkv -d d601.mkv --feature ssimulacra2=yuv_matrix=0"),
            score("-r r.y4m -d d.y4m --feature ssimulacra2"));
  EXPECT_THAT(Told(Log("vmafc -r rpq.mkv -d dpq.mkv")),
              HasSubstr("rpq.mkv is HDR (smpte2084), but vmaf was made for SDR"));
  EXPECT_EQ(Told(Log("vmafc -r rpq.mkv -d dpq.mkv -n --feature psnr --feature cambi=eotf=pq")), "");
  EXPECT_THAT(Told(Log("vmafc -r r601.mkv -d dpq.mkv")),
              HasSubstr("matrix bt470bg but dpq.mkv has bt2020nc"));
}

VMAFD_IN_PROCESS_AND_BY_DAEMON(AwkwardInputsTest);

}  // namespace
}  // namespace vmafd::test
