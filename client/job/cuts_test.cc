#include "client/job/cuts.h"

#include <vector>

#include "gmock/gmock.h"

namespace vmafd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<int64_t> Every(int64_t step, int64_t length) {
  std::vector<int64_t> starts;
  for (int64_t start = step; start < length; start += step) starts.push_back(start);
  return starts;
}

TEST(CutsTest, SegmentsGetShorterTowardTheEnd) {
  EXPECT_THAT(ChooseCuts(Every(10, 400), {400, 2, 40}), ElementsAre(150, 240, 300, 340, 380));
}

TEST(CutsTest, RareKeyFramesAreAllTaken) {
  EXPECT_THAT(ChooseCuts(Every(250, 1010), {1010, 7, 96}), ElementsAre(250, 500, 750));
}

TEST(CutsTest, AShortClipOrOneWorkerGetsNone) {
  EXPECT_THAT(ChooseCuts(Every(10, 90), {90, 7, 96}), IsEmpty());
  EXPECT_THAT(ChooseCuts(Every(10, 900), {900, 1, 24}), IsEmpty());
  EXPECT_THAT(ChooseCuts({}, {900, 7, 24}), IsEmpty());
}

TEST(CutsTest, TheUsersLengthGoesFirst) {
  EXPECT_THAT(ChooseCuts(Every(4, 30), {30, 1, 96, 8}), ElementsAre(8, 16, 24));
  EXPECT_THAT(ChooseCuts(Every(4, 3000), {3000, 7, 24, 0}), IsEmpty());
}

}  // namespace
}  // namespace vmafd
