#include "media/decode/annex_b.h"

#include <string>

#include "tests/support/status.h"

namespace vmafd::test {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace): only literals.

TEST(AnnexBTest, LengthsBecomeStartCodesAfterTheParameterSets) {
  const std::string boxes[] = {"\1xyz\xfd\xe1\0\1S\1\0\2PP"s,
                               "\1" + std::string(20, 'x') + "\xfd\2t\0\1\0\1St\0\1\0\2PP"s};
  for (const bool hevc : {false, true}) {
    AnnexBWriter writer(hevc);
    std::string out;
    ASSERT_OK(writer.Configure(boxes[hevc]));
    ASSERT_OK(writer.Rewrite("\0\1x\0\0\0\2yy"s, out));
    EXPECT_EQ(out, "\0\0\1S\0\0\1PP\0\0\1x\0\0\1yy"s);
    ASSERT_OK(writer.Rewrite("\0\1z"s, out));
    EXPECT_EQ(out, "\0\0\1z"s);
    EXPECT_THAT(writer.Rewrite("\0\2z"s, out), FailsWith(absl::StatusCode::kDataLoss, "longer"));
    for (size_t length = 1; length < boxes[hevc].size(); ++length)
      EXPECT_FALSE(writer.Configure(boxes[hevc].substr(0, length)).ok()) << length;
  }
}

TEST(AnnexBTest, StartCodesStay) {
  AnnexBWriter writer(/*hevc=*/false);
  std::string out;
  ASSERT_OK(writer.Configure("\0\0\0\1S"s));
  ASSERT_OK(writer.Rewrite("\0\0\1x"s, out));
  EXPECT_EQ(out, "\0\0\0\1S\0\0\1x"s);
}

}  // namespace
}  // namespace vmafd::test
