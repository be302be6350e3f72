// A daemon that is left running.

#include <algorithm>
#include <csignal>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/in_process/in_process.h"
#include "client/remote.h"
#include "engine/schedule/clock.h"
#include "grpcpp/create_channel.h"
#include "proto/convert.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/coded_clip.h"
#include "tests/support/process.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd::bench {
namespace {

constexpr int kClients = 64;
constexpr int kReadings = 10;
constexpr auto kIdleTime = std::chrono::seconds(10);

// One call that goes wrong in one of six ways.
void Misbehave(const std::string& address, int way, const std::stop_token& stop) {
  const Format format = {{640, 360}, 10};
  const auto stub =
      v1::ScoringService::NewStub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });
  const auto call = stub->ScoreStream(&context);
  v1::ScoreStreamRequest message;
  *message.mutable_opening() = ToProto(Request{format, {format}, {{.json = way == 0 ? "{" : ""}}});
  call->Write(message);
  v1::Chunk& chunk = *message.mutable_chunk();
  // Way 1 has samples out of range, and way 2 never reads.
  chunk.set_data(std::string(format.frame_bytes(), way == 1 ? '\xff' : '\x01'));
  for (int i = 0; i < (way == 2 ? 2000 : 21) && call->Write(message); ++i) {
    chunk.set_input((i + 1) % 2);
    chunk.set_frame((i + 1) / 2);
  }
  // Way 3 sends bytes twice, way 4 goes away in mid-frame, and way 5 falls silent.
  chunk.set_data("part");
  for (int i = 0; i < (way == 3 ? 2 : 1); ++i) call->Write(message);
  if (way == 2) std::this_thread::sleep_for(std::chrono::seconds(2));
  if (way == 2 || way == 4) context.TryCancel();
  for (v1::ScoreStreamResponse response; call->Read(&response);) CHECK(!response.has_summary());
  CHECK(!call->Finish().ok());
}

// Sessions of packets, clean and damaged, whose scores are known. Thread-safe.
class PacketLoads {
 public:
  PacketLoads() {
    if (test::SharedFolder().empty()) return;
    std::vector<test::CodedClip> clips;
    for (const char* name : {"seeking_480p.mp4", "seeking_480p_crf35.mp4"})
      clips.push_back(test::CodedClip::Read(test::SharedFolder() + "/clips/" + name));
    const auto cpu = test::Must(OpenInProcess({Backend::kCpu}));
    for (const size_t damaged : {0, 0, 20, 75}) {
      if (damaged > 0) clips[damaged % 2].Damage(damaged);
      const Request request = WithCodings({.models = {{}}, .features = {{"psnr"}}}, clips);
      loads_.push_back({clips, request, test::Must(ScorePackets(*cpu, request, clips))});
    }
  }

  bool empty() const { return loads_.empty(); }

  // Only the death of its worker, or a daemon that is full, may fail a session.
  void Run(Client& client, size_t choice, Tally& tally) const {
    const auto& [clips, request, expected] = loads_[choice % loads_.size()];
    const absl::StatusOr<test::CodedScores> scores = ScorePackets(client, request, clips);
    if (absl::IsResourceExhausted(scores.status()) ||
        absl::StrContains(scores.status().message(), "worker has died"))
      return;
    CHECK(test::Must(absl::StatusOr(scores)).values == expected.values)
        << "a session of packets has a wrong score";
    tally.pairs += std::ssize(expected.values);
  }

 private:
  struct PacketLoad {
    std::vector<test::CodedClip> clips;
    Request request;
    test::CodedScores expected;
  };

  std::vector<PacketLoad> loads_;
};

double GpuMiB() {
  double used = 0;
  const test::Outcome answer = test::RunProgram(
      {"nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"});
  return absl::SimpleAtod(answer.out, &used) ? used : 0;
}

}  // namespace

void CheckFlat(const char* what, const std::vector<double>& readings) {
  const auto half = readings.begin() + std::ssize(readings) / 2;
  CHECK_LE(*std::max_element(half, readings.end()),
           1.05 * *std::max_element(readings.begin(), half))
      << what << " memory grows";
}

void BenchSoak(const Settings& settings) {
  test::DaemonProcess daemon({"--backend", BackendName(settings.backend),
                              absl::StrFormat("--idle_seconds=%d", kIdleTime.count())});
  const auto pair = [](const Format& format, const Work& work) {
    return Load(format, {format.size}, /*copy=*/true, work);
  };
  const Load loads[] = {
      pair({k1080p}, {}),
      pair({k2160p}, {}),
      pair({k1080p, 10}, {}),
      pair({{1280, 720}}, {"vmaf_v1.0.16_3d0h"}),
      pair({{576, 324}}, {kDefaultModel, {{"psnr"}, {"ciede"}, {"float_ssim"}, {"psnr_hvs"}}}),
      pair({{1280, 720}}, {"vmaf_float_v0.6.1", {{"ssimulacra2"}, {"float_ms_ssim"}}}),
      Load({k1080p}, {k1080p, {1280, 720}, {640, 360}}, /*copy=*/true)};
  const PacketLoads packet_loads;
  std::jthread killer = RunEvery(Seconds(1), [&] {
    if (const std::vector<pid_t> workers = daemon.Children(); !workers.empty())
      kill(workers[0], SIGKILL);
  });
  Tally tally;
  std::vector<std::jthread> clients(kClients);
  for (int i = 0; i < kClients; ++i) {
    clients[i] = std::jthread([&, i](const std::stop_token& stop) {
      std::minstd_rand random(i + 1);
      for (std::unique_ptr<Client> client; !stop.stop_requested();) {
        if (i % 10 == 0) {
          Misbehave(daemon.address(), static_cast<int>(random() % 6), stop);
          continue;
        }
        if (client == nullptr || random() % 8 == 0)
          client = Connect(daemon.address(), {i % 2 == 0});
        if (i % 10 == 1 && !packet_loads.empty()) {
          packet_loads.Run(*client, random(), tally);
          continue;
        }
        loads[random() % std::size(loads)].Run(*client, tally,
                                               20 + static_cast<int64_t>(random() % 200));
      }
    });
  }
  absl::PrintF("%7s %9s %13s %11s %11s %14s\n", "seconds", "pairs/s", "resident MiB", "pinned MiB",
               "device MiB", "whole GPU MiB");
  std::vector<double> host;
  std::vector<double> device;
  const Clock::time_point start = Clock::now();
  for (int reading = 0; reading < kReadings; ++reading) {
    const double rate = tally.Rate(settings.soak_seconds / kReadings);
    const std::map<std::string, double> samples = daemon.Scrape();
    host.push_back(daemon.ResidentMiB());
    device.push_back(samples.at("vmafd_memory_reserved_bytes{kind=\"device\"}") / (1 << 20));
    absl::PrintF("%7.0f %9.0f %13.0f %11.0f %11.0f %14.0f\n", SecondsSince(start), rate,
                 host.back(),
                 samples.at("vmafd_memory_reserved_bytes{kind=\"pinned\"}") / (1 << 20),
                 device.back(), GpuMiB());
  }
  killer = {};
  tally.stop = true;
  for (std::jthread& client : clients) client.request_stop();
  clients.clear();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  CHECK(daemon.running()) << daemon.err();
  absl::PrintF("%d pairs, none wrong\n", tally.pairs.load());
  for (const auto& [name, value] : daemon.Scrape()) {
    if (name.starts_with("vmafd_sessions_total") || name.ends_with("_frames_total") ||
        name.starts_with("vmafd_decoded"))
      absl::PrintF("%s %.0f\n", name, value);
    if (name.starts_with("vmafd_memory_used_bytes")) CHECK_EQ(value, 0) << name;
  }
  CheckFlat("host", host);
  CheckFlat("device", device);
}

void BenchEndless(const Settings&) {
  constexpr int64_t kFrames = 1'000'000;
  const test::DaemonProcess daemon({"--backend=cpu"});
  const Load load({{32, 32}}, /*copy=*/true);
  std::vector<double> resident;
  const auto watch = [&](int64_t frame) {
    if ((frame + 1) % (kFrames / kReadings) != 0) return;
    absl::PrintF("%8d frames of 32x32 on the CPU: %.1f MiB resident\n", frame + 1,
                 resident.emplace_back(daemon.ResidentMiB()));
  };
  Tally tally;
  load.Run(*Connect(daemon.address(), {false}), tally, kFrames, {watch});
  CHECK_EQ(tally.pairs, kFrames);
  CheckFlat("host", resident);
}

}  // namespace vmafd::bench
