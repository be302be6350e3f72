#include "client/report/output_file.h"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>

#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

TEST(OutputFileTest, TheOldFileStaysUntilTheLastPiece) {
  const test::TempFolder folder;
  ASSERT_OK(WriteWhole(folder.Write("log", "old"), [&](TextSink sink) {
    sink("one ");
    sink("two");
    EXPECT_EQ(folder.Read("log"), "old");
  }));
  EXPECT_EQ(folder.Read("log"), "one two");
}

TEST(OutputFileTest, AFailureMidwayLeavesTheOldFileAndNoDraft) {
  const test::TempFolder folder;
  const std::string path = folder.Write("log", "old");
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small = {6, usual.rlim_max};
  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  const absl::Status status = WriteWhole(path, [&](TextSink sink) {
    setrlimit(RLIMIT_FSIZE, &small);
    sink("one ");
    sink("two ");
    setrlimit(RLIMIT_FSIZE, &usual);
    sink("three");
  });
  std::signal(SIGXFSZ, usual_handler);
  EXPECT_THAT(status.message(), testing::HasSubstr("File too large"));
  EXPECT_EQ(folder.Read("log"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace vmafd
