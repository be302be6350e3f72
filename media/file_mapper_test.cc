#include "media/file_mapper.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

class FileMapperTest : public testing::Test {
 protected:
  const int page_ = getpagesize();
  const int size_ = 3 * page_;
  const test::TempFolder folder_;
  const UniqueFd file_{
      open(folder_.Write("clip", "abc" + std::string(size_ - 3, 'x')).c_str(), O_RDWR | O_CLOEXEC)};
  FileMapper mapper_{file_.get(), size_};
};

TEST_F(FileMapperTest, MapsWhatTheFileHasAndNothingElse) {
  EXPECT_EQ(*mapper_.Map(2, size_ - 2), 'c');
  EXPECT_EQ(*mapper_.Map(size_ - 1, 1), 'x');
  EXPECT_EQ(mapper_.Map(2, size_), nullptr);
  EXPECT_TRUE(mapper_.intact());
}

TEST_F(FileMapperTest, SmallFramesShareAMappingInAnyOrder) {
  const auto second = mapper_.MapFrame(1, 1);
  EXPECT_EQ(mapper_.MapFrame(size_ - 1, 1).get(), second.get() + size_ - 2);
  EXPECT_EQ(*mapper_.MapFrame(0, 1), 'a');
  EXPECT_EQ(*second, 'b');
  EXPECT_EQ(mapper_.MapFrame(2, size_), nullptr);
}

TEST_F(FileMapperTest, AFrameBeforeALostPageIsStillMapped) {
  ASSERT_EQ(ftruncate(file_.get(), page_), 0);
  EXPECT_EQ(*mapper_.MapFrame(2, 1), 'c');
  EXPECT_EQ(mapper_.MapFrame(page_, 1), nullptr);
}

TEST_F(FileMapperTest, ALostPageIsNoCrashAndIsRememberedWhenTheFileGrowsAgain) {
  const auto bytes = mapper_.Map(1, size_ - 1);
  ASSERT_EQ(ftruncate(file_.get(), page_), 0);
  EXPECT_EQ(bytes.get()[2 * page_], 0);
  ASSERT_EQ(ftruncate(file_.get(), size_), 0);
  EXPECT_FALSE(mapper_.intact());
}

TEST_F(FileMapperTest, SeesTheLossOfOneByte) {
  const auto bytes = mapper_.Map(0, size_);
  ASSERT_EQ(ftruncate(file_.get(), size_ - 1), 0);
  EXPECT_FALSE(mapper_.intact());
}

TEST_F(FileMapperTest, RefusesMoreMappingsThanItCanGuardUntilOneGoes) {
  std::vector<std::shared_ptr<const uint8_t>> held;
  while (auto bytes = mapper_.Map(0, 1)) held.push_back(std::move(bytes));
  ASSERT_EQ(held.size(), 256u);
  held.pop_back();
  EXPECT_NE(mapper_.Map(0, 1), nullptr);
}

TEST_F(FileMapperTest, OtherBusErrorsStillEndTheProcess) {
  const auto held = mapper_.Map(0, size_);
  void* const other = mmap(nullptr, page_, PROT_READ, MAP_SHARED, file_.get(), size_);
  ASSERT_NE(other, MAP_FAILED);
  EXPECT_EXIT(_exit(*static_cast<const uint8_t*>(other)), testing::KilledBySignal(SIGBUS), "");
  EXPECT_EXIT(raise(SIGBUS), testing::KilledBySignal(SIGBUS), "");
  munmap(other, page_);
}

}  // namespace
}  // namespace vmafd
