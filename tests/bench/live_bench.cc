// What a live stream and a batch job get of a daemon that has other work.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "base/sha256.h"
#include "client/remote.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

Work Ssimulacra2() { return {"", {{"ssimulacra2"}}}; }

// A bootstrap model runs 21 models on the host for each frame, whatever its size.
Work Bootstrap(int copies) { return {.model = "vmaf_b_v0.6.3", .copies = copies}; }

// Sends 60 frames a second. Returns, sorted, the milliseconds from the last byte that each
// score depends on to that score.
std::vector<double> LiveLatencies(Client& client, const Load& live, int frames) {
  const int lag = test::Must(client.Open(live.request(), nullptr))->acceptance().lag;
  std::vector<std::atomic<Clock::time_point>> sent(frames);
  std::vector<double> milliseconds;
  Clock::time_point start;
  Tally tally;
  live.Run(client, tally, frames,
           {[&](int64_t frame) {
              if (frame == 0) start = Clock::now();
              std::this_thread::sleep_until(start + frame * std::chrono::microseconds(16667));
            },
            [&](int64_t frame) { sent[frame] = Clock::now(); },
            [&](const FrameScores& scores) {
              milliseconds.push_back(
                  1e3 * SecondsSince(sent[std::min<int64_t>(scores.frame + lag, frames - 1)]));
            }});
  std::ranges::sort(milliseconds);
  return milliseconds;
}

// Runs short sessions until it is destroyed. Each is a new client, as a run of vmafc is.
std::jthread Churn(const test::DaemonProcess& daemon, const Load& load) {
  return std::jthread([&](const std::stop_token& stop) {
    Tally tally;
    for (bool shared_memory = true; !stop.stop_requested(); shared_memory = !shared_memory) {
      load.Run(*Connect(daemon.address(), {shared_memory}), tally, 10);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });
}

void PrintLatencies(const Settings& settings, const test::DaemonProcess& daemon) {
  struct Neighbours {
    std::string name;
    Format format;
    Work work;
    int sessions = 1;
    bool with_short_sessions = false;
  };
  const Format tiny = {{32, 32}, 8, Chroma::kMono};
  const Neighbours cases[] = {{"nothing", tiny, {}, 0},
                              {"16 of 2160p, and short ones", {k2160p}, {}, 16, true},
                              {"4 vmaf_b at 640x360", {{640, 360}}, Bootstrap(4)},
                              {"1 vmaf_b at 320x180", {{320, 180}}, Bootstrap(1)},
                              {"8 vmaf_b at 32x32", tiny, Bootstrap(8)},
                              {"32 vmaf_b at 32x32", tiny, Bootstrap(32)},
                              {"4 of 2160p ssimulacra2", {k2160p}, Ssimulacra2(), 4}};
  const Load brief({k1080p}, /*copy=*/true);
  Load live = brief;
  live.set_live_frame_rate(60);
  const auto client = Connect(daemon.address());
  const int frames = static_cast<int>(60 * 5 * settings.seconds);
  absl::PrintF("%d frames of 1080p at 60 a second: ms from the last byte to the score\n", frames);
  absl::PrintF("%-28s %14s %7s %7s %7s\n", "Beside", "their pairs/s", "median", "99%", "most");
  for (const Neighbours& others : cases) {
    if (!settings.Wants(others.name)) continue;
    const Load load(others.format, {others.format.size}, /*copy=*/false, others.work);
    const Crowd crowd(*client, load, others.sessions);
    const std::jthread churn = others.with_short_sessions ? Churn(daemon, brief) : std::jthread();
    const Clock::time_point start = Clock::now();
    const int64_t before = crowd.tally.pairs;
    const std::vector<double> milliseconds = LiveLatencies(*client, live, frames);
    absl::PrintF("%-28s %14.0f %7.1f %7.1f %7.1f\n", others.name,
                 (crowd.tally.pairs - before) / SecondsSince(start), milliseconds[frames / 2],
                 milliseconds[(frames * 99 + 99) / 100 - 1], milliseconds.back());
  }
}

// A job's device time is its pairs, times what a pair keeps the device busy when the job is alone.
void PrintShares(const Settings& settings, const test::DaemonProcess& daemon) {
  const auto client = Connect(daemon.address());
  const auto seconds_a_pair = [&](const Load& load) {
    const Crowd alone(*client, load, 1);
    const auto before = daemon.Scrape();
    alone.tally.Rate(settings.seconds / 2);
    const auto after = daemon.Scrape();
    const auto rise = [&](const char* name) { return after.at(name) - before.at(name); };
    return rise("vmafd_device_busy_seconds_total") / rise("vmafd_frames_total");
  };
  const Load vmaf({k1080p});
  const double vmaf_seconds = seconds_a_pair(vmaf);
  absl::PrintF("\nTwo batch jobs: each one's device seconds in a second\n");
  absl::PrintF("%-28s %10s %12s %7s\n", "VMAF at 1080p, beside", "VMAF", "the other", "ratio");
  for (const Size size : {k1080p, k2160p}) {
    const Load other(size, Ssimulacra2());
    const double other_seconds = seconds_a_pair(other);
    const Crowd first(*client, vmaf, 1);
    const Crowd second(*client, other, 1);
    const Clock::time_point start = Clock::now();
    const int64_t before = second.tally.pairs;
    const double vmaf_share = first.tally.Rate(settings.seconds) * vmaf_seconds;
    const double other_share = (second.tally.pairs - before) / SecondsSince(start) * other_seconds;
    absl::PrintF("%-28s %10.2f %12.2f %7.2f\n", absl::StrFormat("ssimulacra2 at %dp", size.height),
                 vmaf_share, other_share, vmaf_share / other_share);
  }
}

}  // namespace

void BenchLive(const Settings& settings) {
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  PrintLatencies(settings, daemon);
  if (settings.Wants("shares")) PrintShares(settings, daemon);
}

// All sessions score alike, so a principal's share of the pairs is its share of the time.
void BenchPrincipals(const Settings& settings) {
  constexpr int kMostSessions = 32;
  const bool on_gpu = settings.backend == Backend::kCuda;
  const Load load({on_gpu ? k1080p : Size{640, 360}});
  Load live({on_gpu ? k1080p : Size{320, 180}}, /*copy=*/true);
  live.set_live_frame_rate(60);
  const int frames = static_cast<int>(60 * 5 * settings.seconds);
  absl::PrintF(
      "One principal's sessions, beside another's batch job of weight 1 and live stream\n");
  absl::PrintF("%8s %6s %10s %10s %12s %7s\n", "sessions", "weight", "its share", "its due",
               "live: median", "99%, ms");
  const test::TempFolder folder;
  for (const auto& [sessions, weight] :
       {std::pair(1, 1.0), {kMostSessions, 1.0}, {kMostSessions, 3.0}, {kMostSessions, 0.25}}) {
    const std::string principals = absl::StrFormat(
        R"({"principals": [{"name": "a", "token_sha256": ["%s"], "weight": %g, "max_sessions": %d}]})",
        absl::BytesToHexString(Sha256("first")), weight, kMostSessions);
    const test::DaemonProcess daemon({"--backend", BackendName(settings.backend), "--token_file",
                                      folder.Write("tokens", "first\nsecond"), "--principals_file",
                                      folder.Write("principals", principals)});
    const auto first = Connect(daemon.address(), {.token_file = folder.Write("first", "first")});
    const auto second = Connect(daemon.address(), {.token_file = folder.Write("second", "second")});
    const Crowd many(*first, load, sessions);
    const Crowd one(*second, load, 1);
    const std::pair<int64_t, int64_t> before = {many.tally.pairs, one.tally.pairs};
    const std::vector<double> milliseconds = LiveLatencies(*second, live, frames);
    const auto own = static_cast<double>(many.tally.pairs - before.first);
    absl::PrintF("%8d %6.2f %10.3f %10.3f %12.1f %7.1f\n", sessions, weight,
                 own / (own + (one.tally.pairs - before.second)), weight / (1 + weight),
                 milliseconds[frames / 2], milliseconds[(frames * 99 + 99) / 100 - 1]);
  }
}

}  // namespace vmafd::bench
