// What the daemon takes on, what it refuses, and whose frames go first.

#include <deque>

#include "engine/scores/retry.h"
#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

class AdmissionTest : public OwnDaemonFixture {
 protected:
  Request Sized(const Format& format, double live_frame_rate = 0) const {
    Request request = request_;
    request.reference = request.renditions[0] = format;
    request.live_frame_rate = live_frame_rate;
    return request;
  }

  void ExpectRefusal(const Request& request, const char* cause, bool may_pass,
                     v1::ScoringService::Stub* stub = nullptr) {
    RawCall call(stub != nullptr ? *stub : *stub_);
    call.Open(ToProto(request));
    EXPECT_THAT(call.Finish(), FailsWith(absl::StatusCode::kResourceExhausted, cause));
    EXPECT_EQ(call.Trailer(kRetryTrailer), may_pass ? "500" : "") << cause;
  }

  double Reserved(const char* kind) {
    return daemon_->Scrape().at(absl::StrCat("vmafd_memory_reserved_bytes{kind=\"", kind, "\"}")) /
           (1 << 20);
  }
};

TEST_P(AdmissionTest, TheClientLibraryWaitsForASeat) {
  Start({"--max_sessions=1"});
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  ExpectRefusal(request_, "limit of 1 sessions", true);
  EXPECT_TRUE(
      RetryHint(Connect(daemon_->address(), {.retry_time = {}})->Open(request_, nullptr).status()));
  auto waiting = std::async(std::launch::async,
                            [&] { return Score(*Connect(daemon_->address()), request_, inputs_); });
  EXPECT_TRUE(Eventually([&] { return Outcomes("full") >= 4; }));
  ExpectRightToTheEnd(bystander, 0);
  EXPECT_EQ(Must(waiting.get())[0], expected_);
  // A seat is free by the time that its session's outcome is known.
  for (int i = 0; i < 5; ++i) {
    RawCall next(*stub_);
    next.Open(opening_);
    ExpectRightToTheEnd(next, 0);
  }
}

TEST_P(AdmissionTest, KeepsToItsBudgets) {
  for (const std::string kind : {"pinned", "device"}) {
    Start({"--" + kind + "_budget_mib=160"});
    RawCall bystander(*stub_);
    bystander.Open(opening_);
    SendFrames(bystander, 0, 10);
    std::deque<RawCall> admitted;
    for (int i = 0; i < (kind == "pinned" ? 2 : 1); ++i)
      ASSERT_GT(admitted.emplace_back(*stub_).Open(ToProto(Sized({{1920, 1080}}))).window_count(),
                0);
    const double reserved = Reserved(kind.c_str());
    ExpectRefusal(Sized({{2560, 1440}, 10}),
                  (kind + " memory, and the budget for that is 160 MiB, of which").c_str(), true);
    ExpectRefusal(Sized({{7680, 4320}}), "the budget for that is 160 MiB", false);
    EXPECT_EQ(Reserved(kind.c_str()), reserved);
    EXPECT_LE(reserved, 160);
    ExpectRightToTheEnd(bystander, 10);
  }
}

TEST_P(AdmissionTest, MixedSizesLeaveRoomForTheLargestThatFits) {
  Start({"--pinned_budget_mib=200", "--device_budget_mib=300"});
  const Request largest = Sized({{3840, 2160}, 10});
  // Idle clients keep their shared memory until the daemon wants it back.
  std::vector<std::unique_ptr<Client>> idle;
  for (const bool shared_memory : {false, true}) {
    for (const Size size : {Size{640, 360}, {1280, 720}, {200, 100}}) {
      const std::vector<Clip> inputs = MakePair({size}, 2);
      ASSERT_OK(Score(*idle.emplace_back(Connect(daemon_->address(), {shared_memory, {}})),
                      RequestFor(inputs), inputs));
    }
    RawCall call(*stub_);
    EXPECT_GT(call.Open(ToProto(largest)).window_count(), 0);
    EXPECT_GT(Reserved("pinned"), 185);
    EXPECT_GT(Reserved("device"), 285);
    call.Finish().IgnoreError();
  }
  EXPECT_EQ(Must(Score(*idle.back(), request_, inputs_))[0], expected_);
}

TEST_P(AdmissionTest, TheDefaultsTake8KIn444At16Bits) {
  Start({});
  EXPECT_GT(RawCall(*stub_).Open(ToProto(Sized({{7680, 4320}, 16, Chroma::k444}))).window_count(),
            0);
}

TEST_P(AdmissionTest, TakesLiveStreamsOnlyWhileItCanKeepUp) {
  // A frame pair has 20 kB, so one a second is 0.4 of this network.
  Start({"--network_gbps=0.0004", "--max_live_load=0.6"});
  const Request live = Sized(request_.reference, 1);
  RawCall bystander(*stub_);
  bystander.Open(ToProto(live));
  EXPECT_NEAR(daemon_->Scrape().at("vmafd_live_load_ratio"), 0.4, 0.01);
  EXPECT_EQ(daemon_->Scrape().at("vmafd_frames_total"), 0);
  ExpectRefusal(live, "40% of the network", true);
  ExpectRefusal(Sized({{1920, 1080}}, 100000), "% of the device", false);
  // Shared memory needs no network, and a batch job no reserve.
  EXPECT_EQ(Must(Score(*Connect(daemon_->address()), live, inputs_))[0], expected_);
  EXPECT_EQ(Must(Score(*Connect(daemon_->address(), {false}), request_, inputs_))[0], expected_);
  ExpectRightToTheEnd(bystander, 0);
  ExpectNothingHeld();
}

TEST_P(AdmissionTest, LimitsConnectionsAndCalls) {
  Start({"--max_connections=1", "--max_sessions=2"});
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  const auto second = v1::ScoringService::NewStub(Dial(daemon_->address()));
  ExpectRefusal(request_, "limit of 1 connections", true, second.get());
  EXPECT_NE(Health(Dial(daemon_->address())), "SERVING");
  {
    std::deque<RawCall> silent;
    for (int i = 0; i < 80; ++i) silent.emplace_back(*stub_);
    EXPECT_TRUE(Eventually([&] { return Outcomes("full") > 10; }));
    ExpectRefusal(request_, "limit of 68 calls", true);
  }
  ExpectRightToTheEnd(bystander, 0);
}

VMAFD_ON_EACH_BACKEND(AdmissionTest);

class FairnessTest : public OwnDaemonFixture {};

// It counts frames, not time. The device is slowed so that the clients are never the bottleneck.
TEST_P(FairnessTest, BatchJobsAt2160pDoNotStarveALive720pStream) {
  constexpr int kLiveFrames = 48;
  StartFaulty({"--max_live_load=10", "--kernel_sample_ms=-1"});
  const auto client = Connect(daemon_->address());
  const std::vector<Clip> small = MakePair({{1280, 720}}, kLiveFrames);
  const std::vector<Clip> large = MakePair({{3840, 2160}}, 1, Content::kFlat);
  Request live = {
      .reference = small[0].format, .renditions = {small[0].format}, .features = {{"psnr"}}};
  Request batch = live;
  batch.reference = batch.renditions[0] = large[0].format;
  const Series alone = ScoreAlone(live, small)[0];
  live.live_frame_rate = 60;
  ASSERT_OK(client->Open(live, nullptr));
  trap_.slow_microseconds = 30000;

  std::atomic<int> batch_frames = 0;
  std::array<std::jthread, 4> jobs;
  for (std::jthread& job : jobs) {
    job = std::jthread([&](const std::stop_token& stop) {
      const auto stream = Must(client->Open(batch, [&](const FrameScores&) { ++batch_frames; }));
      for (int i = 0; !stop.stop_requested(); ++i) {
        Must(stream->Borrow(i % 2, i / 2));
        CHECK_OK(stream->Submit(i % 2, i / 2));
      }
    });
  }
  ASSERT_TRUE(Eventually([&] { return batch_frames > 16; }));
  int at_first = 0;
  int scored = 0;
  const auto stream = Must(client->Open(live, [&](const FrameScores& scores) {
    if (scored++ == 0) at_first = batch_frames;
    EXPECT_EQ(scores.values, alone.frames[scores.frame].values);
  }));
  for (int i = 0; i < 2 * kLiveFrames; ++i)
    ASSERT_OK(stream->Write(i % 2, i / 2, PictureOf(small[i % 2], i / 2)));
  ASSERT_OK(stream->Finish());
  EXPECT_EQ(scored, kLiveFrames);
  // Turn by turn, the jobs would get four frames for each live one.
  EXPECT_LT(batch_frames - at_first, kLiveFrames);
}

VMAFD_ON_THE_CPU(FairnessTest);

}  // namespace
}  // namespace vmafd::test
