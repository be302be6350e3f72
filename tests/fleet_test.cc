// Segments, resuming and balancing, with daemons that are engines in this process.
// tests/python/test_fleet.py has real ones.

#include "client/fleet/fleet.h"

#include <future>
#include <map>
#include <random>

#include "client/fleet/segments.h"
#include "engine/scores/retry.h"
#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

struct Behaviour {
  std::atomic<int> sessions = 0;
  // A session is lost after fewer scores than this, if it is not 0.
  std::atomic<int> lifetime = 0;
  std::atomic<bool> down = false;
  std::atomic<int> times_full = 0;
  bool has_other_model = false;
};

class FakeDaemon final : public Client {
 public:
  FakeDaemon(Client& engine, Behaviour& behaviour) : engine_(engine), behaviour_(behaviour) {}

  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    if (behaviour_.down) return absl::UnavailableError("down");
    if (behaviour_.times_full-- > 0)
      return WithRetryHint(absl::ResourceExhaustedError("full"), std::chrono::milliseconds(1));
    Request own = request;
    if (behaviour_.has_other_model)
      own.models[0].json.replace(own.models[0].json.find("0.0125"), 6, "0.0126");
    struct Life {
      int left;
      ScoreStream* stream = nullptr;
    };
    const int number = ++behaviour_.sessions;
    const auto life =
        std::make_shared<Life>(behaviour_.lifetime > 0 ? number * 7 % behaviour_.lifetime : -1);
    VMAFD_ASSIGN_OR_RETURN(auto stream,
                           engine_.Open(own, [life, on_scores](const FrameScores& scores) {
                             if (life->left == 0)
                               return life->stream->Cancel(absl::UnavailableError("died"));
                             --life->left;
                             on_scores(scores);
                           }));
    life->stream = stream.get();
    return stream;
  }

 private:
  Client& engine_;
  Behaviour& behaviour_;
};

class FleetTest : public testing::Test {
 protected:
  std::unique_ptr<Client> Fleet(const RemoteOptions& options) {
    return ConnectFleet({[this] {
                           std::vector<Endpoint> found(listed_);
                           for (size_t i = 0; i < found.size(); ++i) found[i] = {absl::StrCat(i)};
                           return found;
                         },
                         [this](const Endpoint& endpoint) {
                           return std::make_unique<FakeDaemon>(
                               *engine_, daemons_[std::stoi(endpoint.address)]);
                         }},
                        options);
  }

  void ExpectSameBits(const RemoteOptions& options, const Request& request,
                      std::span<const Clip> inputs) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Series> scores, Score(*Fleet(options), request, inputs));
    EXPECT_EQ(scores, Must(Score(*engine_, request, inputs)));
  }

  const std::unique_ptr<Client> engine_ =
      Must(OpenInProcess({.backend = Backend::kCpu, .model_dir = FolderWithMadeUpTable()}));
  std::array<Behaviour, 3> daemons_;
  std::atomic<int> listed_ = 3;
  const std::vector<Clip> inputs_ = MakePair({{34, 34}}, 200);
  const Request request_ = RequestFor(inputs_);
};

TEST_F(FleetTest, SegmentsOfEveryMetricJoinIntoOneRun) {
  const std::vector<FeatureRequest> wide = {
      {"motion", {{"motion_five_frame_window", "true"}, {"motion_moving_average", "true"}}}};
  for (const auto& [frames, length] : {std::pair{1, 1}, {2, 1}, {7, 3}}) {
    const std::vector<Clip> inputs = MakePair({{216, 180}}, frames, Content::kBanded);
    const Request request = EveryMetric(inputs, wide);
    ASSERT_EQ(request.features.back(), wide[0]);
    ExpectSameBits({.segment_frames = length}, request, inputs);
  }
}

TEST_F(FleetTest, AnyCuttingAndAnyLossesGiveTheSameBits) {
  for (int seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    std::vector<Clip> inputs(2 + below(3));
    for (int i = 0; i < std::ssize(inputs); ++i) inputs[i] = MakeClip({{34, 34}}, 1 + below(90), i);
    Request request = RequestFor(inputs);
    if (below(2) == 0) request.features = {{"motion", {{"motion_five_frame_window", "true"}}}};
    request.subsample = std::array{1, 1, 3, 50}[below(4)];
    request.first_frame = below(2) * below(100);
    request.report_begin =
        request.first_frame + (request.first_frame > 0 ? 4 : 0) + below(2) * below(30);
    if (below(3) == 0) request.report_end = request.report_begin + 1 + below(60);
    daemons_[0].lifetime = below(2) * 9;
    daemons_[1].lifetime = below(2) * 30;
    ExpectSameBits({.buffer_bytes = size_t{1} << (10 + below(12)), .segment_frames = below(12)},
                   request, inputs);
  }
}

TEST_F(FleetTest, AClipRunsOnEveryDaemonAndALiveStreamOnOne) {
  ExpectSameBits({.segment_frames = 4}, request_, inputs_);
  for (Behaviour& daemon : daemons_) EXPECT_GT(daemon.sessions.exchange(0), 0);
  Request live = request_;
  live.live_frame_rate = 0.01;
  // This client waits for each score as soon as it can exist.
  ASSERT_OK(Score(*Fleet({.segment_frames = 4}), live, inputs_, /*lateness=*/0));
  EXPECT_EQ(daemons_[0].sessions + daemons_[1].sessions + daemons_[2].sessions, 1);
}

TEST_F(FleetTest, ScoresComeAsEarlyAsFromOneSession) {
  daemons_[0].lifetime = 5;
  EXPECT_OK(Score(*Fleet({.segment_frames = 10}), request_, inputs_, /*lateness=*/0));
}

TEST_F(FleetTest, StreamsSpreadEvenly) {
  const auto fleet = Fleet({});
  std::array<std::unique_ptr<ScoreStream>, 6> streams;
  for (auto& stream : streams) stream = Must(fleet->Open(request_, nullptr));
  for (const Behaviour& daemon : daemons_) EXPECT_EQ(daemon.sessions, 2);
}

TEST_F(FleetTest, FullAndAbsentDaemonsArePassedOverOrWaitedFor) {
  daemons_[0].down = true;
  daemons_[1].times_full = 1 << 30;
  daemons_[2].times_full = 5;
  ExpectSameBits({.segment_frames = 20}, request_, inputs_);

  daemons_[2].down = true;
  const absl::Status full = Fleet({.retry_time = {}})->Open(request_, nullptr).status();
  EXPECT_THAT(full, FailsWith(absl::StatusCode::kResourceExhausted, "1: full"));
  EXPECT_TRUE(RetryHint(full));
  daemons_[1].down = true;
  EXPECT_THAT(Fleet({.retry_time = {}})->Open(request_, nullptr),
              FailsWith(absl::StatusCode::kUnavailable, "2: down"));
  const auto comes_back = [&](std::string_view text) {
    EXPECT_THAT(text, testing::HasSubstr("waiting up to 60 s for a daemon"));
    daemons_[2].down = false;
  };
  EXPECT_OK(Fleet({.on_notice = comes_back})->Open(request_, nullptr));
}

TEST_F(FleetTest, AStreamGoesOnAtADaemonThatAppearsLater) {
  listed_ = 1;
  daemons_[0].lifetime = 20;
  std::vector<std::string> notices;
  ExpectSameBits({.on_notice =
                      [&](std::string_view text) {
                        notices.emplace_back(text);
                        daemons_[0].down = true;
                        listed_ = 2;
                      }},
                 request_, inputs_);
  EXPECT_THAT(notices, testing::ElementsAre("lost the session on 0: died; going on from frame 7"));
}

TEST_F(FleetTest, ScoresFromAnotherModelFileAreNotJoined) {
  listed_ = 1;
  daemons_[0].lifetime = 20;
  daemons_[1].has_other_model = true;
  const auto fleet =
      Fleet({.retry_time = std::chrono::milliseconds(1200), .on_notice = [&](std::string_view) {
               daemons_[0].down = true;
               listed_ = 2;
             }});
  EXPECT_THAT(Score(*fleet, request_, inputs_),
              FailsWith(absl::StatusCode::kFailedPrecondition, "models differ"));
}

TEST_F(FleetTest, FramesThatEndEverySessionAreGivenUp) {
  for (Behaviour& daemon : daemons_) daemon.lifetime = 1;
  EXPECT_THAT(Score(*Fleet({.segment_frames = 0}), request_, inputs_),
              FailsWith(absl::StatusCode::kUnavailable, "frame 0 failed in 5 sessions"));
}

TEST_F(FleetTest, BadInputFailsAtOnceAndNamesItsFrameInTheClip) {
  Request unknown = request_;
  unknown.features = {{"nope"}};
  EXPECT_THAT(Fleet({})->Open(unknown, nullptr), IsInvalid("unknown feature"));
  std::vector<Clip> inputs = MakePair({{34, 34}, 10}, 7);
  SetSample(inputs[1].format, inputs[1].pictures[6], 0, 2000);
  EXPECT_THAT(Score(*Fleet({.segment_frames = 2}), RequestFor(inputs), inputs),
              IsInvalid("frame 6 of distorted input 1"));
}

TEST_F(FleetTest, CancellingDoesNotWaitForDaemons) {
  std::promise<void> lost;
  daemons_[0].lifetime = 1;
  listed_ = 1;
  const auto fleet =
      Fleet({.retry_time = std::chrono::hours(1), .on_notice = [&](std::string_view) {
               daemons_[0].down = true;
               lost.set_value();
             }});
  const auto stream = Must(fleet->Open(request_, nullptr));
  for (int i = 0; i < 10; ++i)
    ASSERT_OK(stream->Write(i % 2, i / 2, PictureOf(inputs_[i % 2], i / 2)));
  lost.get_future().wait();
  stream->Cancel(absl::AbortedError("enough"));
  EXPECT_THAT(stream->Wait(), FailsWith(absl::StatusCode::kAborted, "enough"));
}

TEST(CuttingTest, TheBufferBoundsTheWindow) {
  const Acceptance hd = {
      .window = 15, .slot_bytes = 4147200, .context_before = 2, .context_after = 1};
  for (const int daemons : {1, 3, 100}) {
    const SegmentPlan cutting = PlanSegments({}, hd, {}, daemons);
    EXPECT_LE(cutting.window * hd.slot_bytes, RemoteOptions().buffer_bytes);
    EXPECT_EQ(cutting.workers, std::min(daemons, 15));
  }
  EXPECT_EQ(PlanSegments({}, hd, {.buffer_bytes = 1}, 3).window, 5);
}

TEST(AddressesTest, ListsAndNamesMayBeSeveral) {
  for (const char* one : {"127.0.0.1:1", "localhost:1", "[::1]:1", "unix:/a", "unix-abstract:a"})
    EXPECT_FALSE(MayBeSeveral(one)) << one;
  for (const char* many : {"vmafd:1", "dns:///vmafd.video.svc:1", "127.0.0.1:1,127.0.0.1:2"})
    EXPECT_TRUE(MayBeSeveral(many)) << many;
  // The resolver knows this spelling without asking anyone.
  EXPECT_THAT(Must(Resolve("127.2:9, [::1]:8,dns:///127.2:9")),
              testing::ElementsAre(Endpoint{"127.0.0.2:9", "127.2"}, Endpoint{"[::1]:8"}));
  for (const char* bad : {"127.0.0.1:1,", "127.0.0.1:1,b", "127.0.0.1:1,b:"})
    EXPECT_THAT(Resolve(bad), IsInvalid("HOST:PORT"));
}

}  // namespace
}  // namespace vmafd::test
