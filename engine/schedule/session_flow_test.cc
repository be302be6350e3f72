#include "engine/schedule/session_flow.h"

#include "absl/log/check.h"
#include "tests/support/status.h"

namespace vmafd::test {
namespace {

class SessionFlowTest : public testing::Test {
 protected:
  void Commit(std::initializer_list<int> inputs, int begin, int end) {
    for (int frame = begin; frame < end; ++frame) {
      for (const int input : inputs) CHECK_OK(flow_.Commit(input, frame, After({}, frame)));
    }
  }

  SessionFlow flow_{3, 8};
};

TEST_F(SessionFlowTest, BatchesFinishInAnyOrderAndAreScoredInOrder) {
  Commit({0, 1, 2}, 0, 5);
  Commit({0, 1}, 5, 6);
  SessionFlow::SubmittedBatch& first = flow_.Submit(3, {});
  SessionFlow::SubmittedBatch& second = flow_.Submit(3, {});
  EXPECT_EQ(second.frames.count, 2);
  EXPECT_EQ(flow_.complete_at(4), After({}, 4));
  second.finished = true;
  EXPECT_EQ(flow_.NextToScore(), nullptr);
  first.finished = true;
  flow_.Scored(2);
  EXPECT_EQ(flow_.NextToScore()->frames.first, 2);
  EXPECT_EQ(flow_.ledger().window_end(), 10);
  flow_.Scored(1);
  EXPECT_EQ(flow_.NextToScore(), &second);
}

TEST_F(SessionFlowTest, ABatchEndsWithTheWindowAndWithARendition) {
  Commit({0, 1, 2}, 0, 6);
  flow_.Submit(16, {}).finished = true;
  flow_.Scored(6);
  Commit({0, 1, 2}, 6, 9);
  ASSERT_OK(flow_.End(1, 9, {}));
  Commit({0, 2}, 9, 12);
  for (const int input : {0, 2}) ASSERT_OK(flow_.End(input, 12, {}));
  for (const auto& [count, renditions] : {std::pair{2, 3u}, {1, 3u}, {3, 2u}}) {
    EXPECT_FALSE(flow_.all_scored());
    SessionFlow::SubmittedBatch& batch = flow_.Submit(16, {});
    EXPECT_EQ(batch.frames.count, count);
    EXPECT_EQ(batch.renditions, renditions);
    flow_.Scored(count);
  }
  EXPECT_TRUE(flow_.all_scored());
  EXPECT_EQ(flow_.RenditionsEndedBy(8), 0u);
  EXPECT_EQ(flow_.RenditionsEndedBy(9), 1u);
  EXPECT_EQ(flow_.RenditionsEndedBy(12), 3u);
}

}  // namespace
}  // namespace vmafd::test
