// Failing devices, clients that misbehave, and stopping. None may cost another client a wrong
// score.

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

using absl::StatusCode;

class DeviceFaultTest : public OwnDaemonFixture {
 protected:
  void ExpectToLoseEverySession(Trap::Kind kind, const char* cause, const Arguments& flags = {}) {
    StartFaulty(flags);
    RawCall idle(*stub_);
    RawCall busy(*stub_);
    idle.Open(opening_);
    busy.Open(opening_);
    SendFrames(busy, 0, 5);
    while (busy.frames.size() < 4) ASSERT_TRUE(busy.Read());
    trap_.Set(kind, 1);
    SendFrames(busy, 5, 6);
    EXPECT_THAT(busy.AwaitEnd(), FailsWith(StatusCode::kUnavailable, cause));
    EXPECT_EQ(Health(channel_), "NOT_SERVING");
    EXPECT_EQ(Health(channel_, "liveness"), "NOT_SERVING");
    EXPECT_EQ(busy.Trailer(kLastScoredTrailer), "3");
    EXPECT_THAT(idle.AwaitEnd(), FailsWith(StatusCode::kUnavailable, "the device failed"));
    EXPECT_EQ(daemon_->Wait(), 1);
  }

  const std::vector<Clip> short_ = MakePair({{66, 50}, 10}, 2);
  const std::vector<Series> short_alone_ = ScoreAlone(request_, short_);
};

TEST_P(DeviceFaultTest, AStickyErrorFailsEverySessionAndTheProcess) {
  on_gpu() ? ExpectToLoseEverySession(Trap::kBadAddress, "illegal memory access")
           : ExpectToLoseEverySession(Trap::kSticky, "a planted error");
}

TEST_P(DeviceFaultTest, SoDoesAHang) {
  ExpectToLoseEverySession(Trap::kHang, "a batch has made no progress in 2 s",
                           {"--hang_seconds=2"});
}

TEST_P(DeviceFaultTest, ALackOfMemoryAtAnyCallFailsOneSessionAtMost) {
  StartFaulty({"--separate_buffers"});
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  int failures = 0;
  for (int call = 1; call == 1 || trap_.sprung; ++call) {
    ASSERT_LT(call, kFrames - 2);
    trap_.Set(Trap::kSticky, 0);
    SendFrames(bystander, call - 1, call);
    ASSERT_TRUE(bystander.Read());
    trap_.Set(Trap::kOutOfMemory, call);
    const auto scores = Score(*Connect(daemon_->address(), {.retry_time = {}}), request_, short_);
    if (scores.ok()) {
      EXPECT_EQ(*scores, short_alone_);
    } else {
      EXPECT_THAT(scores, FailsWith(StatusCode::kResourceExhausted, "a planted lack of memory"));
      ++failures;
    }
    if (trap_.sprung) continue;
    trap_.Set(Trap::kSticky, 0);
    ExpectRightToTheEnd(bystander, call);
  }
  EXPECT_GT(failures, 10);
  ExpectNothingHeld();
}

TEST_P(DeviceFaultTest, CancellingAtAnyPointReturnsEverythingOnceTheDeviceIsDone) {
  // Memory that went back too soon would be freed under the kernels.
  StartFaulty({"--separate_buffers"});
  trap_.slow_microseconds = 500;
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  for (int steps = 0; steps < 24; ++steps) {
    SendFrames(bystander, steps, steps + 1);
    RawCall call(*stub_);
    v1::ScoreStreamRequest opening;
    *opening.mutable_opening() = opening_;
    if (steps > 0) call.Send(opening);
    if (steps > 1) call.Read();
    for (int i = 0; i < steps - 2; ++i)
      call.Chunk(
          i % 2, i / 2, 0,
          inputs_[i % 2].frame(i / 2).first(i + 3 == steps ? 99 : inputs_[0].format.frame_bytes()));
    if (steps > 8 && steps % 2 == 0) call.Read();
  }
  ExpectRightToTheEnd(bystander, 24);
  ExpectNothingHeld();
}

VMAFD_ON_EACH_BACKEND(DeviceFaultTest);

class EveryCallTest : public DeviceFaultTest {};

TEST_P(EveryCallTest, AnErrorAtStartUpEndsTheProcess) {
  int call = 1;
  for (;; ++call) {
    trap_.Set(Trap::kSticky, call);
    Process daemon({Program("tests/support/faulty_vmafd"), "--backend=cpu", "--listen=127.0.0.1:0",
                    "--metrics_listen=", "--kernel_sample_ms=-1", folder_.Path("trap")});
    if (!daemon.AwaitLine("listening on ").empty()) break;
    EXPECT_EQ(daemon.Wait(), 1);
    EXPECT_THAT(daemon.err(), testing::HasSubstr("a planted error"));
  }
  EXPECT_FALSE(trap_.sprung);
  EXPECT_GT(call, 30);
}

TEST_P(EveryCallTest, AnErrorInASessionGivesNoWrongScore) {
  // Live, so that the calls of its admission count too.
  Request request = request_;
  request.models.clear();
  request.live_frame_rate = 1;
  const std::vector<Series> alone = ScoreAlone(request, short_);
  int call = 1;
  for (;; ++call) {
    SCOPED_TRACE(call);
    StartFaulty({"--drain_seconds=0", "--separate_buffers", "--kernel_sample_ms=0"});
    RawCall bystander(*stub_);
    bystander.Open(opening_);
    trap_.Set(Trap::kSticky, call);
    const auto scores = Score(*Connect(daemon_->address()), request, short_);
    if (!trap_.sprung) {
      trap_.Set(Trap::kSticky, 0);
      EXPECT_EQ(Must(scores), alone);
      ExpectRightToTheEnd(bystander, 0);
      break;
    }
    EXPECT_EQ(scores.status().code(), StatusCode::kUnavailable) << scores.status();
    EXPECT_THAT(bystander.AwaitEnd(), FailsWith(StatusCode::kUnavailable, "a planted error"));
    ASSERT_EQ(daemon_->Wait(), 1) << daemon_->err();
  }
  EXPECT_GT(call, 100);
}

VMAFD_ON_THE_CPU(EveryCallTest);

class ClientFaultTest : public OwnDaemonFixture {
 protected:
  // A well-behaved session goes on, frame by frame, while `misbehave` runs.
  template <typename Function>
  void WithBystander(Function misbehave) {
    std::jthread bystander([this](const std::stop_token& stop) {
      RawCall call(*stub_);
      call.Open(opening_);
      int frame = 0;
      for (; !stop.stop_requested() && frame < kFrames; ++frame) {
        SendFrames(call, frame, frame + 1);
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
      ExpectRightToTheEnd(call, frame);
    });
    misbehave();
    bystander = {};
    ExpectNothingHeld();
  }

  // A vmafc that has sent some frames and waits in the middle of the next.
  std::unique_ptr<Process> StalledClient(const Arguments& flags, UniqueFd& pipe) {
    const std::string path = folder_.Path(absl::StrCat("pipe", pipes_++));
    PCHECK(mkfifo(path.c_str(), 0600) == 0);
    pipe = UniqueFd(open(path.c_str(), O_RDWR | O_CLOEXEC));
    const std::string clip = ToY4m(MakeClip({{40, 40}}, 5, 1));
    PCHECK(write(pipe.get(), clip.data(), clip.size() - 1000) > 0);
    auto client = std::make_unique<Process>(
        Arguments{Program("client/vmafc"), "-r", folder_.Write("ref.y4m", clip), "-d", path, "-n",
                  "--feature", "psnr", "--server", daemon_->address()} +
        flags);
    EXPECT_TRUE(Eventually([&] { return daemon_->Scrape().at("vmafd_sessions_active") == 2; }))
        << client->err();
    return client;
  }

  int pipes_ = 0;
};

TEST_P(ClientFaultTest, ASilentOrTricklingClientTimesOut) {
  Start({"--opening_seconds=1", "--idle_seconds=1.5"});
  WithBystander([&] {
    RawCall mute(*stub_);
    RawCall silent(*stub_);
    RawCall trickling(*stub_);
    silent.Open(opening_);
    SendFrames(silent, 0, 3);
    trickling.Open(opening_);
    int64_t offset = 0;
    EXPECT_TRUE(Eventually([&] {
      trickling.Chunk(0, 0, offset++, inputs_[0].frame(0).first(1));
      return Outcomes("timed_out") == 3;
    }));
    EXPECT_THAT(mute.AwaitEnd(),
                FailsWith(StatusCode::kDeadlineExceeded, "no opening has come in 1 s"));
    EXPECT_THAT(silent.AwaitEnd(), FailsWith(StatusCode::kDeadlineExceeded,
                                             "no frame for 1.5 s; the last frame scored is 1"));
    EXPECT_THAT(trickling.AwaitEnd(),
                FailsWith(StatusCode::kDeadlineExceeded, "no frame was scored"));
  });
}

TEST_P(ClientFaultTest, AClientThatNeverReadsTimesOut) {
  Start({"--idle_seconds=1.5"});
  WithBystander([&] {
    grpc::ChannelArguments narrow;
    narrow.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    narrow.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
    const auto stub = v1::ScoringService::NewStub(Dial(daemon_->address(), narrow));
    RawCall deaf(*stub);
    deaf.Open(opening_);
    int frame = 0;
    EXPECT_TRUE(Eventually([&] {
      SendFrames(deaf, frame, frame + 2);
      frame += 2;
      return Outcomes("timed_out") == 1;
    }));
    EXPECT_TRUE(daemon_->Logs("the client has read nothing for 1.5 s"));
  });
}

TEST_P(ClientFaultTest, ASlowDeviceIsNotTheClientsFault) {
  StartFaulty({"--idle_seconds=1", "--kernel_sample_ms=-1"});
  RawCall call(*stub_);
  call.Open(opening_);
  trap_.slow_microseconds = 150000;
  SendFrames(call, 0, 1);
  ASSERT_TRUE(call.Read());
  trap_.slow_microseconds = 0;
  ExpectRightToTheEnd(call, 1);
}

TEST_P(ClientFaultTest, AClientKilledOrFrozenInMidFrameIsForgotten) {
  Start({"--keepalive_seconds=1"});
  WithBystander([&] {
    int gone = 0;
    for (const auto& [signal, flag] : {std::pair{SIGKILL, "-q"},
                                       {SIGKILL, "--no_shared_memory"},
                                       {SIGSTOP, "--no_shared_memory"}}) {
      UniqueFd pipe;
      const auto client = StalledClient({flag}, pipe);
      kill(client->id(), signal);
      ++gone;
      EXPECT_TRUE(Eventually([&] { return Outcomes("cancelled") == gone; }))
          << signal << " " << flag;
    }
  });
}

TEST_P(ClientFaultTest, ASessionThatOutlastsTheDrainIsToldItsLastFrame) {
  Start({"--drain_seconds=3"});
  RawCall quick(*stub_);
  RawCall slow(*stub_);
  quick.Open(opening_);
  slow.Open(opening_);
  SendFrames(slow, 0, 10);
  kill(daemon_->id(), SIGTERM);
  daemon_->AwaitLine("stopp");
  EXPECT_EQ(Health(channel_), "NOT_SERVING");
  EXPECT_EQ(Health(channel_, "liveness"), "SERVING");
  EXPECT_THAT(Connect(daemon_->address())->Open(request_, nullptr).status(),
              FailsWith(StatusCode::kUnavailable, "stopping"));
  ExpectRightToTheEnd(quick, 0);
  EXPECT_THAT(slow.AwaitEnd(),
              FailsWith(StatusCode::kUnavailable, "stopping; the last frame scored is 8"));
  EXPECT_EQ(slow.Trailer(kLastScoredTrailer), "8");
  ASSERT_EQ(slow.frames.size(), 9u);
  EXPECT_EQ(slow.frames[8].values, expected_.frames[8].values);
  EXPECT_EQ(daemon_->Wait(), 0);
}

VMAFD_ON_THE_CPU(ClientFaultTest);

}  // namespace
}  // namespace vmafd::test
