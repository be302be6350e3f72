// No session can hurt another, or make a healthy device count as lost.

#include <deque>
#include <future>
#include <latch>

#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

class IsolationTest : public BackendTest {
 protected:
  IsolationTest() { rig_.controls.trap = &trap_; }

  void WriteFrames(ScoreStream& stream, int begin, int end) {
    for (int i = 2 * begin; i < 2 * end; ++i)
      ASSERT_OK(stream.Write(i % 2, i / 2, PictureOf(inputs_[i % 2], i / 2)));
  }

  Request Large(Size size, const char* feature) const {
    return {.reference = {size}, .renditions = {{size}}, .features = {{feature}}};
  }

  Trap trap_{};
  Rig rig_;
  const std::vector<Clip> inputs_ = MakePair({{66, 50}}, 100);
  const Request request_ = RequestFor(inputs_);
  const std::vector<Series> alone_ = ScoreAlone(request_, inputs_);
};

// A sink that does not return stands for models that take any length of time.
TEST_P(IsolationTest, SessionsStuckOnTheHostHoldUpNeitherTheDeviceNorALiveStream) {
  rig_.Start(GetParam(), {.hang_time = Seconds(1)});
  Request live = request_;
  live.live_frame_rate = 100;
  // A live request is timed once, as a batch job would run.
  ASSERT_OK(rig_.client->Open(live, nullptr));
  std::latch unstuck(1);
  std::deque<std::unique_ptr<ScoreStream>> stuck;
  for (int i = 0; i < 12; ++i) {
    stuck.push_back(Must(rig_.client->Open(request_, [&](const FrameScores&) { unstuck.wait(); })));
    WriteFrames(*stuck.back(), 0, 40);
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  EXPECT_EQ(Score(*rig_.client, live, inputs_).value_or(std::vector<Series>()), alone_);
  unstuck.count_down();
  for (const auto& stream : stuck) EXPECT_OK(stream->Finish());
  EXPECT_FALSE(rig_.lost);
}

TEST_P(IsolationTest, AHangIsSeenWhileOtherStreamsGoOn) {
  rig_.Start(GetParam(), {.sample_interval = Seconds(-1), .hang_time = Seconds(0.5)});
  trap_.hang_microseconds = 2'000'000;
  trap_.Set(Trap::kHang, 1);
  const auto hung = Must(rig_.client->Open(request_, nullptr));
  WriteFrames(*hung, 0, 1);
  ASSERT_TRUE(Eventually([&] { return trap_.sprung.load(); }));
  absl::Status status;
  for (int i = 0; i < 1000 && status.ok(); ++i)
    status = Score(*rig_.client, request_, inputs_).status();
  EXPECT_THAT(status, FailsWith(absl::StatusCode::kUnavailable, "no progress in 0.5 s"));
}

TEST_P(IsolationTest, AnErrorThatIsNotStickyFailsOneSessionAtAnyCall) {
  rig_.Start(GetParam(), {.memory = {.separate_buffers = true}, .sample_interval = Seconds(0)});
  // With a conversion, a check and a history, so that every kind of call is made.
  const std::vector<Clip> inputs = {MakeClip({{66, 50}, 10}, 3, 0), MakeClip({{40, 40}}, 3, 1)};
  const Request request = RequestFor(inputs);
  const std::vector<Series> alone = ScoreAlone(request, inputs);
  std::vector<FrameScores> frames;
  const auto bystander = Must(
      rig_.client->Open(request_, [&](const FrameScores& scores) { frames.push_back(scores); }));
  int failures = 0;
  for (int call = 1; call == 1 || trap_.sprung; ++call) {
    trap_.Set(Trap::kRefusal, call);
    const auto scores = Score(*rig_.client, request, inputs);
    if (scores.ok()) {
      EXPECT_EQ(*scores, alone) << call;
    } else {
      EXPECT_THAT(scores, FailsWith(absl::StatusCode::kInternal, "a planted refusal")) << call;
      ++failures;
    }
  }
  trap_.Set(Trap::kRefusal, 0);
  EXPECT_GT(failures, 50);
  EXPECT_FALSE(rig_.lost);
  WriteFrames(*bystander, 0, 100);
  ASSERT_OK_AND_ASSIGN(const Summary summary, bystander->Finish());
  EXPECT_EQ((Series{alone_[0].columns, frames, summary.renditions[0]}), alone_[0]);
}

TEST_P(IsolationTest, ASmallSessionHoldsWhatItWouldAloneOnceLargeOnesHaveEnded) {
  rig_.controls.poison = false;
  rig_.Start(GetParam());
  const auto held = [&] { return rig_.engine->memory().device; };
  MemoryUse held_alone;
  {
    const auto stream = Must(rig_.client->Open(request_, nullptr));
    held_alone = held();
  }
  auto large = Must(rig_.client->Open(Large({1280, 720}, "ssimulacra2"), nullptr));
  const size_t with_one_large = held().live;
  auto small =
      std::async(std::launch::async, [&] { return Score(*rig_.client, request_, inputs_); });
  EXPECT_EQ(Must(small.get()), alone_);
  const auto stream = Must(rig_.client->Open(request_, nullptr));
  EXPECT_GT(held().live, 100 * held_alone.live);
  // Ever larger plans replace the workspace, and do not add to it.
  for (const Size size : {Size{1400, 800}, {1500, 900}, {1280, 720}})
    large = Must(rig_.client->Open(Large(size, "ssimulacra2"), nullptr));
  EXPECT_LE(held().live, with_one_large + held_alone.live);
  large.reset();
  EXPECT_EQ(held().live, held_alone.live);
  WriteFrames(*stream, 0, 100);
  EXPECT_OK(stream->Finish());
}

TEST_P(IsolationTest, ScoresStayRightWhileTheWorkspaceChangesUnderThem) {
  // The old and the new workspace do not fit together, so every way of resizing is taken.
  for (const size_t budget : {SIZE_MAX, size_t{0}}) {
    Rig rig;
    rig.controls.delay_microseconds = 200;
    const Request larger[] = {Large({200, 200}, "ssimulacra2"), Large({208, 200}, "ssimulacra2")};
    rig.Start(GetParam());
    std::vector<std::unique_ptr<ScoreStream>> all;
    for (const Request& request : {request_, larger[0], larger[1]})
      all.push_back(Must(rig.client->Open(request, nullptr)));
    const size_t just_enough = rig.engine->reserved().device_bytes_with_workspace() + kMiB;
    all.clear();
    rig.Start(GetParam(), {.memory = {.separate_buffers = true,
                                      .device_budget = std::max(budget, just_enough)}});
    auto scoring =
        std::async(std::launch::async, [&] { return Score(*rig.client, request_, inputs_, 2); });
    do {
      const auto first = Must(rig.client->Open(larger[0], nullptr));
      EXPECT_OK(rig.client->Open(larger[1], nullptr));
    } while (scoring.wait_for(Seconds(0.01)) != std::future_status::ready);
    EXPECT_EQ(Must(scoring.get()), alone_);
  }
}

TEST_P(IsolationTest, AReservationCountsAgainstItsPrincipalUntilTheSessionIsGone) {
  class Silent final : public SessionSink {
    void OnProgress(std::span<const FrameScores>, int64_t) override {}
    void OnDone(const absl::StatusOr<Summary>&) override {}
  };
  rig_.Start(GetParam());
  const auto open = [&](const Request& request, const char* principal) {
    return Must(rig_.engine->Open(request, std::make_shared<Silent>(), {principal}));
  };
  const auto first = open(request_, "first");
  const Demand alone = rig_.engine->reserved("first");
  EXPECT_EQ(alone.device_bytes_with_workspace(), rig_.engine->memory().device.live);
  EXPECT_EQ(alone.host_bytes, rig_.engine->memory().pinned.live);
  auto second = open(Large({320, 240}, "ssimulacra2"), "second");
  EXPECT_EQ(rig_.engine->reserved("first").device_bytes_with_workspace(),
            alone.device_bytes_with_workspace());
  EXPECT_EQ(rig_.engine->reserved().device_bytes_with_workspace(),
            rig_.engine->memory().device.live);
  second.reset();
  EXPECT_TRUE(Eventually([&] { return rig_.engine->reserved("second").sessions == 0; }));
}

VMAFD_ON_EACH_BACKEND(IsolationTest);

// Every launch is slowed, so that one batch takes several times the limit.
TEST(SlowDeviceTest, ALongBatchThatMakesProgressIsNoHang) {
  Trap trap{};
  Rig rig;
  rig.controls.trap = &trap;
  rig.Start(Backend::kCpu, {.hang_time = Seconds(0.8)});
  const std::vector<Clip> inputs = MakePair({{66, 50}}, 1);
  const Request request = RequestFor(inputs);
  trap.slow_microseconds = 200'000;
  const auto scores = Score(*rig.client, request, inputs);
  ASSERT_OK(scores);
  EXPECT_GT(rig.launches * 0.2, 2 * 0.8);
  EXPECT_EQ(*scores, ScoreAlone(request, inputs));
}

}  // namespace
}  // namespace vmafd::test
