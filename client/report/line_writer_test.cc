#include "client/report/line_writer.h"

#include <sys/stat.h>

#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

Acceptance WithColumns(std::vector<std::string> columns) {
  return {.renditions = {{.columns = std::move(columns)}}};
}

TEST(LineWriterTest, EachKindOfLineHasItsKeysInOrder) {
  const test::TempFolder folder;
  const ReportOptions options = {.lines = folder.Path("lines"), .window = 5, .percentiles = {50}};
  LineWriter writer(options, {}, {});
  ASSERT_OK(writer.OnAccepted(WithColumns({"b\""})));
  ASSERT_OK(writer.OnFrame({0, 7, {1.25000004}}, 0.5));
  ASSERT_OK(writer.OnWarning(0, {warning::kLength, "two\nlines \xff"}));
  ASSERT_OK(writer.OnRenditionEnd(0, {.summary = {1, {{1, INFINITY, 3, NAN}}}, .complete = false}));
  ASSERT_OK(writer.Finish({}));
  const std::vector<std::string> lines = absl::StrSplit(folder.Read("lines"), '\n');
  EXPECT_THAT(
      lines,
      testing::ElementsAre(
          R"({"type":"frame","rendition":0,"frame":7,"time":0.5,"metrics":{"b\"":1.25}})",
          R"({"type":"warning","rendition":0,"text":"two\nlines )"
          "\ufffd\",\"code\":\"length\"}",
          R"({"type":"window","rendition":0,"first":7,"last":7,"metrics":{"b\"":{"mean":1.25,)"
          R"("harmonic_mean":1.25,"median":1.25,"stddev":0.0,"min":1.25,"max":1.25,"p50":1.25}}})",
          R"({"type":"summary","rendition":0,"complete":false,"frames":1,"metrics":{"b\"":)"
          R"({"mean":3.0,"harmonic_mean":null,"min":1.0,"max":null}},"remarks":[]})",
          ""));
}

TEST(LineWriterTest, AFailureStays) {
  const ReportOptions options = {.lines = "/dev/full"};
  LineWriter writer(options, {}, {});
  ASSERT_OK(writer.OnAccepted(WithColumns({"a"})));
  absl::Status failure;
  ASSERT_TRUE(test::Eventually(
      [&] { return !(failure = writer.OnFrame({0, 0, {1}}, std::nullopt)).ok(); }));
  EXPECT_THAT(failure.message(), testing::HasSubstr("cannot write /dev/full"));
  EXPECT_EQ(writer.OnRenditionEnd(0, {}), failure);
  EXPECT_EQ(writer.Finish({}), failure);
}

TEST(LineWriterTest, AReaderWhoNeverComesIsGivenUpAndTheJobGoesOn) {
  const test::TempFolder folder;
  const ReportOptions options = {.lines = folder.Path("fifo")};
  ASSERT_EQ(mkfifo(options.lines.c_str(), 0600), 0);
  LineWriter writer(options, {.stall_time = std::chrono::seconds(0)}, {});
  ASSERT_OK(writer.OnAccepted(WithColumns({"a"})));
  const std::string text(LineWriter::kMostWaitingBytes / 4, 'x');
  for (int i = 0; i < 6; ++i) EXPECT_OK(writer.OnWarning(0, {warning::kLength, text}));
  EXPECT_THAT(writer.Finish({}).message(), testing::HasSubstr("its reader has stalled"));
}

}  // namespace
}  // namespace vmafd
