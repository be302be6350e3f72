// vmafd as its operator sees it: flags, probes, logs, /metrics and stopping.

#include <csignal>
#include <future>
#include <thread>

#include "kernels/registry.h"
#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

using testing::HasSubstr;

class DaemonTest : public DaemonFixture {};

TEST_P(DaemonTest, ServesHealthReflectionAndCapabilities) {
  // Field 1 is SERVING. Field 7 lists the services.
  EXPECT_EQ(CallWithBytes(channel_, "/grpc.health.v1.Health/Check", ""), "\x08\x01");
  EXPECT_THAT(CallWithBytes(channel_, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                            "\x3a\x01*"),
              HasSubstr("vmafd.v1.ScoringService"));
  const v1::GetCapabilitiesResponse capabilities = Capabilities();
  EXPECT_EQ(capabilities.backend(), ToProto(GetParam()));
  EXPECT_THAT(capabilities.features(), testing::IsSupersetOf({"adm", "motion", "psnr", "vif"}));
  EXPECT_THAT(RawCall(*stub_).Open(opening_).fingerprint(),
              testing::StartsWith(capabilities.fingerprint() + "-"));
}

TEST_P(DaemonTest, ManyClientsGetTheBitsOfALoneOne) {
  std::vector<std::future<absl::StatusOr<std::vector<Series>>>> sessions(16);
  for (int i = 0; i < 16; ++i) {
    sessions[i] = std::async(std::launch::async, [&, i] {
      return Score(*Connect(daemon_->address(), {i % 2 == 0}), request_, inputs_,
                   i < 8 ? i / 2 : kNeverWait);
    });
  }
  for (auto& session : sessions) EXPECT_EQ(Must(session.get())[0], expected_);
}

TEST_P(DaemonTest, CountsItsWork) {
  RawCall call(*stub_);
  const int64_t id = call.Open(opening_).session_id();
  for (const char* kind : {"pinned", "device"})
    EXPECT_GT(daemon_->Scrape()[absl::StrCat("vmafd_memory_used_bytes{kind=\"", kind, "\"}")], 0);
  ExpectRightToTheEnd(call, 0);
  RawCall(*stub_).Open({});
  RawCall(*stub_).Open(opening_);

  const std::map<std::string, double> samples = ScrapeWhenIdle();
  for (const char* name : {"vmafd_frames_total", "vmafd_queue_wait_seconds_count",
                           "vmafd_frame_latency_seconds_count"})
    EXPECT_EQ(samples.at(name), kFrames) << name;
  for (const char* name : {"vmafd_device_busy_seconds_total", "vmafd_link_busy_seconds_total",
                           "vmafd_uploaded_bytes_total"})
    EXPECT_GT(samples.at(name), 0) << name;
  for (const char* outcome : {"ok", "refused", "cancelled"})
    EXPECT_EQ(samples.at(absl::StrCat("vmafd_sessions_total{outcome=\"", outcome, "\"}")), 1)
        << outcome;
  for (const char* kind : {"pinned", "device"})
    EXPECT_EQ(samples.at(absl::StrCat("vmafd_memory_used_bytes{kind=\"", kind, "\"}")), 0);
  for (const char* kernel :
       {"check_range", "vif_scale0", "vif_scale3", "adm_scale0", "adm_rows", "motion", "psnr"}) {
    const std::string labels =
        absl::StrCat("{backend=\"", BackendName(GetParam()), "\",kernel=\"", kernel, "\"}");
    EXPECT_GT(samples.at("vmafd_kernel_duration_seconds_sum" + labels), 0) << kernel;
    EXPECT_GE(samples.at("vmafd_kernel_launches_total" + labels),
              samples.at("vmafd_kernel_duration_seconds_count" + labels));
  }
  EXPECT_TRUE(daemon_->Logs(absl::StrCat("session=", id, " done after 100 frames")));
}

TEST_P(DaemonTest, TimesTheKernelsOfEveryMetric) {
  const std::vector<Clip> inputs = MakePair({{320, 200}}, 3);
  Request request = EveryMetric(inputs);
  ASSERT_OK(Score(*Connect(daemon_->address()), request, inputs));
  // Beside others, these share a pass that has another's name.
  request.models.clear();
  for (const char* name : {"float_psnr", "motion_v2", "psnr"}) {
    request.features = {{name}};
    ASSERT_OK(Score(*Connect(daemon_->address()), request, inputs));
  }
  const std::map<std::string, double> samples = ScrapeWhenIdle();
  for (const Metric* metric : AllMetrics()) {
    EXPECT_TRUE(std::ranges::any_of(metric->kernels, [&](const char* kernel) {
      const auto found =
          samples.find(absl::StrCat("vmafd_kernel_duration_seconds_count{backend=\"",
                                    BackendName(GetParam()), "\",kernel=\"", kernel, "\"}"));
      return found != samples.end() && found->second > 0;
    })) << metric->name;
  }
}

TEST_P(DaemonTest, TellsInfiniteScoresFromUndefinedOnes) {
  const Clip clip = MakeClip({{200, 180}}, 1, 0);
  const std::vector<Clip> inputs = {clip, clip, Negative(clip)};
  Request request = RequestFor(inputs);
  request.features = {{"float_ms_ssim", {{"enable_db", "true"}}}};
  const std::vector<Series> scores = Must(Score(*Connect(daemon_->address()), request, inputs));
  EXPECT_EQ(scores[0].Column("float_ms_ssim")[0], INFINITY);
  EXPECT_THAT(scores[1].Column("float_ms_ssim")[0], testing::IsNan());
  EXPECT_EQ(scores, ScoreAlone(request, inputs));
}

TEST_P(DaemonTest, LetsSessionsFinishWhenItIsStopped) {
  RawCall call(*stub_);
  call.Open(opening_);
  SendFrames(call, 0, 10);
  kill(daemon_->id(), SIGTERM);
  daemon_->AwaitLine("stopp");
  ExpectRightToTheEnd(call, 10);
  EXPECT_EQ(daemon_->Wait(), 0);
}

TEST_P(DaemonTest, AClientLearnsThatItHasGone) {
  const auto client = Connect(daemon_->address());
  const auto stream = Must(client->Open(request_, nullptr));
  kill(daemon_->id(), SIGKILL);
  EXPECT_TRUE(absl::IsUnavailable(stream->Wait().status()));
  EXPECT_EQ(daemon_->Wait(), 128 + SIGKILL);
}

VMAFD_ON_EACH_BACKEND(DaemonTest);

TEST(DaemonFlagsTest, ABadOneNamesItsCause) {
  const DaemonProcess other({"--backend=cpu"});
  const std::pair<Arguments, const char*> cases[] = {
      {{"--backend=tpu"}, "auto, cuda or cpu"},
      {{"--backend=cuda", "--device=99"}, "no usable GPU"},
      {{"--model_dir=/no/such/folder"}, "does not exist"},
      {{"--listen=50051"}, "HOST:PORT"},
      {{"--listen", other.address()}, "cannot listen"},
      {{"--metrics_listen", other.address()}, "cannot serve metrics"}};
  for (const auto& [flags, cause] : cases) {
    const Outcome outcome = RunProgram(Arguments{Program("server/vmafd"), "--backend=cpu",
                                                 "--listen=127.0.0.1:0", "--metrics_listen="} +
                                       flags);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace vmafd::test
