// A real vmafd, and clients on its host.

#include <algorithm>
#include <deque>
#include <fstream>

#include "absl/strings/str_format.h"
#include "client/remote.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"
#include "tests/support/trap.h"

namespace vmafd::bench {
namespace {

double PageFaults(pid_t process) {
  std::ifstream stat(absl::StrFormat("/proc/%d/stat", process));
  std::string field;
  for (int i = 0; i < 10; ++i) stat >> field;
  return std::stod(field);
}

void PrintClients(const Settings& settings, const test::DaemonProcess& daemon, bool shared_memory,
                  int count) {
  const test::TempFolder folder;
  const std::string path = folder.Write("tally", std::string(sizeof(Tally), '\0'));
  Tally& tally = test::MapFile<Tally>(path);
  std::deque<test::Process> clients;
  for (int i = 0; i < count; ++i)
    clients.emplace_back(test::Arguments{"/proc/self/exe", "client", daemon.address(),
                                         shared_memory ? "shared" : "tcp", path});
  tally.AwaitSessions(count);
  // The daemon's heap grows to its size first.
  tally.Rate(settings.seconds / 2);
  const double faults = PageFaults(daemon.id());
  const double rate = tally.Rate(settings.seconds);
  absl::PrintF("%-16s %9d %9.0f %19.2f\n", shared_memory ? "shared memory" : "loopback TCP", count,
               rate, (PageFaults(daemon.id()) - faults) / rate / settings.seconds);
  tally.stop = true;
  for (test::Process& client : clients) CHECK_EQ(client.Wait(), 0) << client.err();
}

}  // namespace

void RunClientProcess(const std::string& address, bool shared_memory,
                      const std::string& tally_path) {
  // Either way each byte is copied once on this side: into the slot, or from it into the socket.
  const Load load({k1080p}, /*copy=*/shared_memory);
  const auto client = Connect(address, {shared_memory});
  CHECK_NE(test::Must(client->Open(load.request(), nullptr))->copies_frames(), shared_memory);
  load.Run(*client, test::MapFile<Tally>(tally_path));
}

void BenchDaemon(const Settings& settings) {
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  absl::PrintF("%-16s %9s %9s %19s\n", "1080p by", "processes", "pairs/s", "page faults a pair");
  for (const bool shared_memory : {true, false}) {
    for (const int count : {1, 8}) PrintClients(settings, daemon, shared_memory, count);
  }
}

void BenchLive(const Settings& settings) {
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  const Load busy({k2160p});
  const Load brief({k1080p}, /*copy=*/true);
  Load live = brief;
  live.set_live_frame_rate(60);
  const auto client = Connect(daemon.address());
  const Crowd crowd(*client, busy, 16);

  // Each short session is a new client, as a run of vmafc is.
  std::atomic<int> short_sessions = 0;
  const std::jthread churn([&](const std::stop_token& stop) {
    for (Tally tally; !stop.stop_requested(); ++short_sessions) {
      brief.Run(*Connect(daemon.address(), {short_sessions % 2 == 0}), tally, 10);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });

  const int frames = static_cast<int>(60 * 5 * settings.seconds);
  const int lag = test::Must(client->Open(live.request(), nullptr))->acceptance().lag;
  std::vector<std::atomic<Clock::time_point>> sent(frames);
  std::vector<double> milliseconds;
  Clock::time_point start;
  Tally tally;
  double load = 0;
  const int64_t before = crowd.tally.pairs;
  live.Run(*client, tally, frames,
           {[&](int64_t frame) {
              if (frame == 0) {
                load = daemon.Scrape().at("vmafd_live_load_ratio");
                start = Clock::now();
              }
              std::this_thread::sleep_until(start + frame * std::chrono::microseconds(16667));
            },
            [&](int64_t frame) { sent[frame] = Clock::now(); },
            [&](const FrameScores& scores) {
              milliseconds.push_back(
                  1e3 * SecondsSince(sent[std::min<int64_t>(scores.frame + lag, frames - 1)]));
            }});
  std::ranges::sort(milliseconds);
  absl::PrintF(
      "%d frames of 1080p at 60 a second, among 16 busy 2160p sessions (%.0f pairs/s) and %d short "
      "ones\n",
      frames, (crowd.tally.pairs - before) / SecondsSince(start), short_sessions.load());
  absl::PrintF(
      "From the last byte to the score: median %.1f ms, 99th percentile %.1f ms, most %.1f ms\n",
      milliseconds[frames / 2], milliseconds[(frames * 99 + 99) / 100 - 1], milliseconds.back());
  absl::PrintF("It was admitted with a load of %.4f\n", load);
}

}  // namespace vmafd::bench
