// How many live streams one device admits, and whether it keeps up with them.

#include <algorithm>
#include <cmath>
#include <latch>
#include <mutex>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "client/in_process/in_process.h"
#include "engine/engine.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/environment.h"

namespace vmafd::bench {
namespace {

constexpr int kRate = 60;
constexpr auto kPeriod = std::chrono::nanoseconds(std::chrono::seconds(1)) / kRate;

int CountAdmitted(Client& client, const Request& request, Acceptance& terms) {
  std::vector<std::unique_ptr<ScoreStream>> streams;
  for (auto stream = client.Open(request, nullptr); stream.ok();
       stream = client.Open(request, nullptr))
    terms = streams.emplace_back(*std::move(stream))->acceptance();
  return static_cast<int>(streams.size());
}

void PrintCapacity(const Settings& settings, const std::string& name, Load load) {
  load.set_live_frame_rate(kRate);
  const auto engine = test::Must(
      Engine::Create(test::Must(OpenDevice({settings.backend})),
                     {ModelStore::StandardFolders(""), {.slab_bytes = 256 << 20}}, nullptr));
  const std::unique_ptr<Client> client = UseEngine(*engine);
  Acceptance terms;
  const int count = CountAdmitted(*client, load.request(), terms);
  while (engine->live_load() > 0) std::this_thread::sleep_for(kPeriod);

  // The rings are filled first, untimed. Then the streams' clocks are spread over one period.
  const int frames = terms.window + static_cast<int>(kRate * settings.seconds);
  std::latch filled(count);
  std::once_flag once;
  Clock::time_point start;
  // It guards the times while the streams run.
  Mutex mutex;
  std::vector<double> milliseconds;
  std::vector<std::jthread> streams(count);
  for (int i = 0; i < count; ++i) {
    streams[i] = std::jthread([&, i] {
      const auto due = [&](int64_t frame) {
        return start + (frame - terms.window) * kPeriod + i * kPeriod / count;
      };
      const auto pace = [&](int64_t frame) {
        if (frame == terms.window) {
          filled.arrive_and_wait();
          std::call_once(once, [&] { start = Clock::now() + 30 * kPeriod; });
        }
        if (frame >= terms.window) std::this_thread::sleep_until(due(frame));
      };
      const auto note = [&](const FrameScores& scores) {
        if (scores.frame < terms.window || scores.frame + terms.lag >= frames) return;
        const MutexLock lock(mutex);
        milliseconds.push_back(1e3 * SecondsSince(due(scores.frame + terms.lag)));
      };
      Tally tally;
      load.Run(*client, tally, frames, {.before_frame = pace, .on_scores = note});
    });
  }
  streams.clear();
  std::ranges::sort(milliseconds);
  absl::PrintF("%-14s %8d %14.2f %12.1f\n", name, count, 8e-9 * kRate * terms.slot_bytes,
               milliseconds.empty() ? NAN : milliseconds[milliseconds.size() * 99 / 100]);
}

}  // namespace

void BenchCapacity(const Settings& settings) {
  absl::PrintF("%-14s %8s %14s %12s\n", "At 60 a second", "admitted", "Gbit/s of each",
               "99% in ms");
  PrintCapacity(settings, "1080p", Load({k1080p}));
  PrintCapacity(settings, "2160p", Load({k2160p}));
}

}  // namespace vmafd::bench
