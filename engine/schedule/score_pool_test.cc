#include "engine/schedule/score_pool.h"

#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <latch>
#include <optional>

#include "gtest/gtest.h"

namespace vmafd {
namespace {

class ScorePoolTest : public testing::Test {
 protected:
  static std::shared_ptr<ScorePool::Job> JobOf(std::function<bool()> turn) {
    class Job final : public ScorePool::Job {
     public:
      explicit Job(std::function<bool()> turn) : turn_(std::move(turn)) {}
      bool TakeTurn(TimePoint) override { return turn_(); }

     private:
      std::function<bool()> turn_;
    };
    return std::make_shared<Job>(std::move(turn));
  }

  void Start(int threads) {
    pool_.emplace(threads, [this] { return TimePoint(std::chrono::milliseconds(milliseconds_)); });
  }

  std::atomic<int64_t> milliseconds_ = 0;
  std::optional<ScorePool> pool_;
};

TEST_F(ScorePoolTest, JobsGetEqualSecondsAndNotEqualTurns) {
  Start(1);
  std::latch both_waiting(1);
  std::array<int, 2> turns{};
  for (const int job : {0, 1}) {
    pool_->Wake(JobOf([&, job] {
                  both_waiting.wait();
                  ++turns[job];
                  return (milliseconds_ += job == 0 ? 1 : 10) < 2000;
                }),
                /*urgent=*/false);
  }
  both_waiting.count_down();
  pool_.reset();
  EXPECT_NEAR(turns[0], 1000, 11);
  EXPECT_NEAR(turns[1], 100, 2);
}

TEST_F(ScorePoolTest, AnUrgentJobRunsWhileSlowJobsHoldEveryThreadThatTheyMay) {
  Start(2);
  std::latch release(1);
  std::atomic<int> slow_turns = 0;
  for (int i = 0; i < 8; ++i) {
    pool_->Wake(JobOf([&] {
                  ++slow_turns;
                  release.wait();
                  return false;
                }),
                /*urgent=*/false);
  }
  while (slow_turns < 2) std::this_thread::yield();
  std::promise<void> ran;
  pool_->Wake(JobOf([&] {
                ran.set_value();
                return false;
              }),
              /*urgent=*/true);
  EXPECT_EQ(ran.get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
  EXPECT_EQ(slow_turns, 2);
  release.count_down();
  pool_.reset();
  EXPECT_EQ(slow_turns, 8);
}

TEST_F(ScorePoolTest, AJobsTurnsNeverOverlapAndNoWakeIsLost) {
  Start(4);
  std::atomic<int> due = 0;
  std::atomic<bool> running = false;
  int done = 0;
  const auto job = JobOf([&] {
    EXPECT_FALSE(running.exchange(true));
    done += due.exchange(0);
    running = false;
    return false;
  });
  for (int i = 0; i < 10000; ++i) {
    ++due;
    pool_->Wake(job, /*urgent=*/i % 3 == 0);
  }
  pool_.reset();
  EXPECT_EQ(done, 10000);
}

}  // namespace
}  // namespace vmafd
