#include "engine/schedule/hang_detector.h"

#include "gtest/gtest.h"

namespace vmafd {
namespace {

class HangDetectorTest : public testing::Test {
 protected:
  // Looks once a second, and returns whether any look saw a hang.
  template <typename PositionAt>
  bool HangsWithin(int seconds, PositionAt position_at) {
    bool hung = false;
    for (int second = 0; second <= seconds; ++second)
      hung |= detector_.Look(position_at(second), now_ += std::chrono::seconds(1));
    return hung;
  }

  using Position = HangDetector::Position;
  HangDetector detector_{Seconds(8)};
  TimePoint now_;
};

TEST_F(HangDetectorTest, ABatchThatStandsStillHasHung) {
  EXPECT_FALSE(HangsWithin(7, [](int) { return Position{1, 5}; }));
  EXPECT_TRUE(HangsWithin(8, [](int) { return Position{2, 5}; }));
}

TEST_F(HangDetectorTest, AnIdleOrSlowDeviceHasNot) {
  EXPECT_FALSE(HangsWithin(100, [](int) { return std::nullopt; }));
  EXPECT_FALSE(HangsWithin(100, [](uint64_t second) { return Position{1, second / 7}; }));
  EXPECT_FALSE(HangsWithin(100, [](uint64_t second) { return Position{2 + second / 7, 0}; }));
}

TEST_F(HangDetectorTest, TimeInWhichTheProcessStoodStillDoesNotCount) {
  EXPECT_FALSE(detector_.Look(Position{1, 0}, now_));
  EXPECT_FALSE(detector_.Look(Position{1, 0}, now_ += std::chrono::hours(1)));
}

}  // namespace
}  // namespace vmafd
