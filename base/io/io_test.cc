#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>

#include "base/io/background_writer.h"
#include "base/io/file_identity.h"
#include "base/io/result_file.h"
#include "base/io/text_lines.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/environment.h"

namespace vmafd {
namespace {

using std::chrono::milliseconds;
using AfterFailure = BackgroundWriter::AfterFailure;

TEST(TextLinesTest, AnyEditorsFileHasTheSameLines) {
  for (const char* text : {"a b\nc", "\xef\xbb\xbf\r\n a b \r\n\r\nc\t\r\n", "a b\rc\r"})
    EXPECT_THAT(TextLines(text), testing::ElementsAre("a b", "c"));
}

class ResultFileTest : public testing::TestWithParam<ResultFile::Manner> {
 protected:
  auto files() const {
    return std::distance(std::filesystem::directory_iterator(folder_.path()), {});
  }

  const test::TempFolder folder_;
};

TEST_P(ResultFileTest, TheNewTextTakesThePlaceOfAShorterOrLongerOne) {
  for (const char* old : {"", "old", "an old text that is longer"}) {
    ResultFile file(folder_.Write("log", old), GetParam());
    file.Append("one ");
    file.Append("two");
    EXPECT_THAT(folder_.Read("log"), testing::StartsWith(old));
    EXPECT_EQ(file.Commit(), 0);
    EXPECT_EQ(folder_.Read("log"), "one two");
  }
  EXPECT_EQ(files(), 1);
}

TEST_P(ResultFileTest, AFailureMidwayLeavesTheOldFileAndNoDraft) {
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small = {6, usual.rlim_max};
  const auto usual_handler = std::signal(SIGXFSZ, SIG_IGN);
  {
    ResultFile file(folder_.Write("log", "old"), GetParam());
    setrlimit(RLIMIT_FSIZE, &small);
    file.Append("one two ");
    setrlimit(RLIMIT_FSIZE, &usual);
    file.Append("three");
    EXPECT_EQ(file.Commit(), EFBIG);
  }
  std::signal(SIGXFSZ, usual_handler);
  EXPECT_EQ(folder_.Read("log"), "old");
  EXPECT_EQ(files(), 1);
}

TEST_P(ResultFileTest, ALinkToNothingIsFollowedAndIsItsTarget) {
  std::filesystem::create_symlink("target", folder_.Path("link"));
  EXPECT_EQ(IdentityOf(folder_.Path("link")), IdentityOf(folder_.Path("./target")));
  EXPECT_NE(IdentityOf(folder_.Path("link")), IdentityOf(folder_.Path("other")));
  EXPECT_EQ(ResultFile::Try(folder_.Path("link")), 0);
  EXPECT_EQ(files(), 1);
  ResultFile file(folder_.Path("link"), GetParam());
  file.Append("new");
  EXPECT_EQ(file.Commit(), 0);
  EXPECT_TRUE(std::filesystem::is_symlink(folder_.Path("link")));
  EXPECT_EQ(folder_.Read("target"), "new");
}

INSTANTIATE_TEST_SUITE_P(, ResultFileTest,
                         testing::Values(ResultFile::kReplace, ResultFile::kOverwrite));

TEST(NewResultFileTest, TakesTheFirstFreeName) {
  const test::TempFolder folder;
  folder.Write("log.2", "old");
  ResultFile file(folder.Write("log", "old"), ResultFile::kNew);
  file.Append("new");
  EXPECT_EQ(file.Commit(), 0);
  EXPECT_EQ(file.path(), folder.Path("log.3"));
  EXPECT_EQ(folder.Read("log") + folder.Read("log.2") + folder.Read("log.3"), "oldoldnew");
}

TEST(NewResultFileTest, TryingFindsWhatWouldFailLate) {
  const test::TempFolder folder;
  std::filesystem::create_symlink("loop", folder.Path("loop"));
  EXPECT_EQ(ResultFile::Try(folder.Path("loop")), ELOOP);
  EXPECT_EQ(ResultFile::Try(folder.Path("none/log")), ENOENT);
  EXPECT_EQ(ResultFile::Try(folder.Path("none/")), ENOENT);
  EXPECT_EQ(ResultFile::Try(folder.path()), EISDIR);
  EXPECT_EQ(ResultFile::Try(folder.Path(std::string(300, 'a'))), ENAMETOOLONG);
}

class BackgroundWriterTest : public testing::Test {
 protected:
  BackgroundWriterTest() {
    std::array<int, 2> ends{};
    PCHECK(pipe(ends.data()) == 0);
    reader_ = UniqueFd(ends[0]);
    writer_ = UniqueFd(ends[1]);
  }

  std::string Read(size_t count) const {
    std::string text(count, '\0');
    for (size_t done = 0; done < count;) {
      const ssize_t got = read(reader_.get(), &text[done], count - done);
      PCHECK(got > 0);
      done += got;
    }
    return text;
  }

  // More than a pipe holds.
  const std::string large_ = std::string(size_t{2} << 20, 'x');
  UniqueFd reader_;
  UniqueFd writer_;
};

TEST_F(BackgroundWriterTest, AStalledReaderHoldsNobodyUpAndGetsWhatWasKept) {
  fcntl(writer_.get(), F_SETFL, O_NONBLOCK);
  BackgroundWriter writer(writer_.get(), 100, AfterFailure::kDrop);
  EXPECT_TRUE(writer.Offer(large_));
  EXPECT_FALSE(writer.Offer("lost"));
  EXPECT_EQ(writer.dropped(), 1);
  EXPECT_EQ(writer.Write("lost", {milliseconds(30)}), ETIMEDOUT);
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(writer.Flush({.stop = stop.get_token()}), ETIMEDOUT);
  EXPECT_EQ(Read(large_.size()), large_);
  EXPECT_EQ(writer.Write("next", {}), 0);
  EXPECT_EQ(writer.Flush({}), 0);
  EXPECT_EQ(Read(4), "next");
}

TEST_F(BackgroundWriterTest, FailuresAreToldAndCounted) {
  BackgroundWriter full([] { return UniqueFd(open("/dev/full", O_WRONLY | O_CLOEXEC)); }, 100,
                        AfterFailure::kTryEach);
  full.Offer("a");
  full.Offer("b");
  EXPECT_EQ(full.Flush({}), ENOSPC);
  EXPECT_EQ(full.dropped(), 2);
  EXPECT_EQ(BackgroundWriter(-1, 100, AfterFailure::kDrop).Flush({}), EBADF);
}

}  // namespace
}  // namespace vmafd
