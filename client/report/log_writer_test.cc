#include "client/report/log_writer.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "client/report/score_text.h"
#include "gmock/gmock.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using testing::HasSubstr;

std::string Formatted(LogFormat format, int digits = 0) {
  const RenditionTerms terms = {.scored_format = {{64, 48}},
                                .columns = {"a\"<", "b"},
                                .aggregates = {{"apsnr_y", 255}, {"odd_frames"}}};
  const std::vector<FrameScores> frames = {{0, 4, {0.1, NAN}}};
  const RenditionSummary summary = {1, {{1, 2, 3, 4}, {5, 6, 7, 8}}, {40, 3}};
  std::string text;
  WriteLog({terms, frames, summary, {{"complete", true}, {"warnings", {"line\nbreak<\xff"}}}, 30},
           {format, digits}, [&](std::string_view piece) { text += piece; });
  return text;
}

TEST(LogWriterTest, ALongLogComesInSmallPieces) {
  const RenditionTerms terms = {.columns = {"psnr_y"}};
  const std::vector<FrameScores> frames(50000, {0, 7, {41.5}});
  for (const LogFormat format :
       {LogFormat::kXml, LogFormat::kJson, LogFormat::kCsv, LogFormat::kSub}) {
    std::string text;
    size_t largest = 0;
    WriteLog({terms, frames, {}, ReportJson::object(), 30}, {format}, [&](std::string_view piece) {
      text += piece;
      largest = std::max(largest, piece.size());
    });
    size_t scores = 0;
    for (size_t at = 0; (at = text.find("41.500000", at)) != std::string::npos; ++at) ++scores;
    EXPECT_EQ(scores, frames.size());
    EXPECT_LT(largest, 66000u);
  }
}

TEST(LogWriterTest, JsonParsesWhateverTheNamesAndValues) {
  const nlohmann::json log = nlohmann::json::parse(Formatted(LogFormat::kJson, 17));
  EXPECT_EQ(log["frames"][0]["frameNum"], 4);
  EXPECT_EQ(log["frames"][0]["metrics"]["a\"<"], 0.1);
  EXPECT_TRUE(log["frames"][0]["metrics"]["b"].is_null());
  EXPECT_EQ(log["pooled_metrics"]["b"]["harmonic_mean"], 8);
  EXPECT_EQ(log["aggregate_metrics"], nlohmann::json({{"apsnr_y", 40}}));
  EXPECT_EQ(log["vmafd"]["warnings"][0], "line\nbreak<\ufffd");
}

TEST(LogWriterTest, TheOtherFormatsAreLibvmafs) {
  EXPECT_THAT(
      Formatted(LogFormat::kXml),
      HasSubstr(
          R"(<metric name="b" min="5.000000" max="6.000000" mean="7.000000" harmonic_mean="8.000000" />)"));
  EXPECT_THAT(Formatted(LogFormat::kXml),
              HasSubstr(R"(<frame frameNum="4" a__="0.100000" b="nan" />)"));
  EXPECT_THAT(Formatted(LogFormat::kXml),
              HasSubstr("<vmafd complete=\"true\">\n    <warnings>line "
                        "break&lt;\ufffd</warnings>\n  </vmafd>\n</VMAF>\n"));
  EXPECT_EQ(Formatted(LogFormat::kCsv), "Frame,\"a\"\"<\",b,\n4,0.100000,nan,\n");
  EXPECT_EQ(Formatted(LogFormat::kSub), "{4}{5}frame: 4|a\"<: 0.100000|b: nan|\n");
}

TEST(LogWriterTest, ATinyFractionGetsMoreDigits) {
  EXPECT_EQ(FormatScore(0.5, 0), "0.500000");
  EXPECT_EQ(FormatScore(2e-8, 0), "0.0000000200000000");
  EXPECT_EQ(FormatScore(0.1, 17), "0.10000000000000001");
}

}  // namespace
}  // namespace vmafd
