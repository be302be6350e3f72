#include "media/video_reader.h"

#include <unistd.h>

#include <array>
#include <tuple>

#include "absl/log/check.h"
#include "base/status.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

using test::IsInvalid;

// The parameter says whether the bytes come through a pipe.
class VideoReaderTest : public testing::TestWithParam<bool> {
 protected:
  // The first two bytes of each frame.
  absl::StatusOr<std::string> Read(const std::string& bytes,
                                   const std::optional<Format>& raw = std::nullopt) {
    std::array<int, 2> ends{};
    CHECK_EQ(pipe(ends.data()), 0);
    const UniqueFd out(ends[0]);
    UniqueFd in(ends[1]);
    CHECK_EQ(write(in.get(), bytes.data(), bytes.size()), std::ssize(bytes));
    VMAFD_ASSIGN_OR_RETURN(VideoReader reader,
                           VideoReader::Open(GetParam() ? absl::StrCat("/proc/self/fd/", out.get())
                                                        : folder_.Write("clip", bytes),
                                             {}));
    in = UniqueFd();
    VMAFD_RETURN_IF_ERROR(reader.ReadHeader(raw));
    format_ = reader.format();
    std::string starts;
    while (true) {
      VMAFD_ASSIGN_OR_RETURN(const std::optional<VideoReader::Frame> frame, reader.Next());
      if (!frame) return starts;
      std::array<uint8_t, 2> start{};
      VMAFD_RETURN_IF_ERROR(reader.Read(*frame, start));
      starts.append(start.begin(), start.end());
    }
  }

  test::TempFolder folder_;
  Format format_;
};

TEST(ShrunkFileTest, ALossOfWholeFramesIsNoEnd) {
  const test::TempFolder folder;
  const std::string header = "YUV4MPEG2 W2 H2 Cmono\n";
  const std::string path = folder.Write("clip", header + "FRAME\nabcd");
  ASSERT_OK_AND_ASSIGN(VideoReader reader, VideoReader::Open(path, {}));
  ASSERT_OK(reader.ReadHeader(std::nullopt));
  ASSERT_EQ(truncate(path.c_str(), std::ssize(header)), 0);
  EXPECT_EQ(reader.Next().status(), absl::DataLossError(path + " is cut short in frame 0"));
}

TEST_P(VideoReaderTest, ReadsFramesWithAndWithoutTags) {
  EXPECT_EQ(*Read("YUV4MPEG2 W3 H1 F25:1 C420mpeg2\nFRAME\nabcdefgFRAME Ip Xy\nhijklmn"), "abhi");
  EXPECT_EQ(*Read("YUV4MPEG2 W2 H1 C444alpha\nFRAME\nabcdefghFRAME\nijklmnop"), "abij");
  EXPECT_EQ(*Read("abcdefghijkl", Format{{2, 2}, 8, Chroma::kMono}), "abefij");
}

TEST_P(VideoReaderTest, KnowsTheColourFormats) {
  const std::tuple<const char*, int, Chroma> cases[] = {{"", 8, Chroma::k420},
                                                        {"C422p12", 12, Chroma::k422},
                                                        {"Cmono16", 16, Chroma::kMono},
                                                        {"XYSCSS=444P10", 10, Chroma::k444}};
  for (const auto& [tag, depth, chroma] : cases) {
    ASSERT_OK(Read(absl::StrCat("YUV4MPEG2 W4 H2 ", tag, "\n")));
    EXPECT_EQ(format_, (Format{{4, 2}, depth, chroma})) << tag;
  }
}

TEST_P(VideoReaderTest, BadInputNamesItsCause) {
  EXPECT_THAT(Read("not a video").status().message(),
              testing::ContainsRegex("is not Y4M.*For raw video give -w"));
  EXPECT_THAT(Read("YUV4MPEG2 W4\n"), IsInvalid("width or height"));
  EXPECT_THAT(Read("YUV4MPEG2 W4 H-2\n"), IsInvalid("impossible"));
  EXPECT_THAT(Read("YUV4MPEG2 W4 H2 C411\n"), IsInvalid("'411'"));
  EXPECT_THAT(Read("YUV4MPEG2 " + std::string(9000, 'X')), IsInvalid("longer than the limit"));
  EXPECT_THAT(Read("YUV4MPEG2 W4 H2\n", Format{{2, 2}}), IsInvalid("the flags say 2x2"));
  EXPECT_THAT(Read("YUV4MPEG2 W2 H1 Cmono\nFRAME\nabcdefghij"),
              IsInvalid("frame 1 does not start with FRAME"));
  for (const char* rest : {"FRA", "FRAME\n", "FRAME\nabc"}) {
    EXPECT_THAT(Read(absl::StrCat("YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd", rest)),
                test::FailsWith(absl::StatusCode::kDataLoss, "cut short in frame 1"));
  }
  EXPECT_THAT(Read(""), test::FailsWith(absl::StatusCode::kDataLoss, "empty"));
}

INSTANTIATE_TEST_SUITE_P(, VideoReaderTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "pipe" : "file"; });

}  // namespace
}  // namespace vmafd
