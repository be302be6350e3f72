#include "media/container/bitstream_extras.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace vmafd {
namespace {

using namespace std::string_literals;

TEST(BitstreamExtrasTest, Av1SaysItInTheLastBitOfItsSequenceHeader) {
  const auto has_grain = [](const std::string& header) {
    const std::string packet =
        "\x12\0\x0a"s + static_cast<char>(header.size()) + header + "\x32\1x";
    return FindExtras({"av1"}, packet).film_grain;
  };
  EXPECT_TRUE(has_grain("ab\x0c"));
  EXPECT_FALSE(has_grain("ab\x14"));
  EXPECT_TRUE(has_grain("a\x01\x80\0"s));
  EXPECT_FALSE(has_grain("a\x02\x80"));
  EXPECT_FALSE(FindExtras({"av1"}, "\x0a\x7f\x0c\x0c").film_grain);
}

TEST(BitstreamExtrasTest, MessagesAreFoundBehindOthers) {
  // The first message has 257 bytes, one of them after an escape.
  const std::string other = absl::StrCat("\x05\xff\x02\0\0\3\1"s, std::string(254, '\x13'));
  EXPECT_TRUE(
      FindExtras({"h264"}, absl::StrCat("\0\0\1\x06"s, other, "\x13\1\x01\x80")).film_grain);
  EXPECT_FALSE(FindExtras({"h264"}, absl::StrCat("\0\0\1\x06"s, other, "\x80")).film_grain);
  EXPECT_FALSE(FindExtras({"h264"}, "\0\0\1\x06\x13\1\x80\x80"s).film_grain);
  EXPECT_TRUE(FindExtras({"hevc"}, "\0\0\1\x4e\1\x2f\1\x01\x80"s).orientation);
}

}  // namespace
}  // namespace vmafd
