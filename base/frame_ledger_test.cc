#include "base/frame_ledger.h"

#include "tests/support/status.h"

namespace vmafd {
namespace {

using test::IsInvalid;

TEST(FrameLedgerTest, AFrameIsCompleteOnceEveryInputHasItAndAllBeforeIt) {
  FrameLedger ledger(2, 4);
  for (const int input : {0, 1}) ASSERT_OK(ledger.Commit(input, 1));
  ASSERT_OK(ledger.Commit(0, 0));
  EXPECT_EQ(ledger.complete(), 0);
  ASSERT_OK(ledger.Commit(1, 0));
  EXPECT_EQ(ledger.complete(), 2);
}

TEST(FrameLedgerTest, TellsWaitingFromDeadlock) {
  FrameLedger ledger(2, 4);
  EXPECT_EQ(*ledger.Place(0, 3), Placement::kNow);
  EXPECT_EQ(*ledger.Place(0, 4), Placement::kAfterOthers);
  for (const int input : {0, 1}) ASSERT_OK(ledger.Commit(input, 0));
  EXPECT_EQ(*ledger.Place(0, 4), Placement::kSoon);
  EXPECT_THAT(ledger.Commit(0, 4), IsInvalid("no slot yet"));
  ledger.Retire(1);
  EXPECT_EQ(*ledger.Place(0, 4), Placement::kNow);
}

TEST(FrameLedgerTest, RenditionsEndOnTheirOwn) {
  FrameLedger ledger(3, 4);
  for (const int input : {0, 1, 2}) ASSERT_OK(ledger.Commit(input, 0));
  for (const int input : {0, 2}) ASSERT_OK(ledger.Commit(input, 1));
  ASSERT_OK(ledger.End(1, 1));
  EXPECT_EQ(ledger.complete(), 2);
  EXPECT_EQ(ledger.renditions_at(0), 0b11u);
  EXPECT_EQ(ledger.renditions_at(1), 0b10u);
  ASSERT_OK(ledger.End(2, 2));
  EXPECT_EQ(*ledger.Place(0, 2), Placement::kNever);
  EXPECT_FALSE(ledger.all_ended());
  ASSERT_OK(ledger.End(0, 50));
  EXPECT_TRUE(ledger.all_ended());
  EXPECT_EQ(ledger.needed(0), 2);
}

TEST(FrameLedgerTest, RefusesWhatCannotBe) {
  FrameLedger ledger(2, 4);
  for (const int frame : {0, 2}) ASSERT_OK(ledger.Commit(0, frame));
  EXPECT_THAT(ledger.Commit(0, 2), IsInvalid("sent twice"));
  EXPECT_THAT(ledger.Commit(-1, 0), IsInvalid("no input -1"));
  EXPECT_THAT(ledger.Commit(0, INT64_MAX), IsInvalid("out of range"));
  EXPECT_THAT(ledger.End(0, 2), IsInvalid("frame 2 was sent"));
  EXPECT_THAT(ledger.End(0, 3), IsInvalid("frame 1 is missing"));
  EXPECT_THAT(ledger.End(1, 0), IsInvalid("no frames"));
  ASSERT_OK(ledger.Commit(0, 1));
  ASSERT_OK(ledger.End(0, 3));
  EXPECT_THAT(ledger.End(0, 3), IsInvalid("ended twice"));
  EXPECT_THAT(ledger.Commit(0, 3), IsInvalid("after that input's end"));
}

}  // namespace
}  // namespace vmafd
