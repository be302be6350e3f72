// Many live streams that come as packets.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/in_process/in_process.h"
#include "client/remote.h"
#include "tests/bench/bench.h"
#include "tests/bench/delivery_clips.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

using test::Must;
using Clips = std::array<test::CodedClip, 2>;

constexpr int kStreams = 16;
constexpr auto kPeriod = std::chrono::microseconds(16667);

// The place in coding order of the last packet that a frame needs: its own, or an earlier frame's.
int64_t LastPacketOf(const Clips& clips, int64_t frame) {
  int64_t last = 0;
  for (const test::CodedClip& clip : clips) {
    for (int64_t place = 0; place < kDeliveryFrames; ++place) {
      const auto is_earlier = [&](const Packet& other) {
        return other.time < clip.packets[place].time;
      };
      if (std::ranges::count_if(clip.packets, is_earlier) <= frame % kDeliveryFrames)
        last = std::max(last, place);
    }
  }
  return frame - frame % kDeliveryFrames + last;
}

}  // namespace

void BenchLivePackets(const Settings& settings) {
  if (test::SharedFolder().empty())
    return static_cast<void>(absl::PrintF("The delivery clips need $VMAFD_SHARED\n"));
  const Clips clips = {test::CodedClip::Read(MasterPath()), test::CodedClip::Read(EncodePath())};
  Request request = WithCodings({.models = {{}}, .model_scores_only = true}, clips);
  Clips twice = clips;
  for (test::CodedClip& clip : twice) {
    for (int i = 0; i < kDeliveryFrames + 1; ++i) clip.packets.push_back(Packet(clip.packets[i]));
  }
  const test::CodedScores expected =
      Must(ScorePackets(*Must(OpenInProcess({Backend::kCpu})), request, twice));
  request.live_frame_rate = 60;
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  const auto client = Connect(daemon.address(), {false});

  // The first round makes the decoders, and is not timed. Then the streams' clocks are spread.
  const int frames = kDeliveryFrames * (1 + static_cast<int>(5 * settings.seconds));
  std::latch warm(kStreams);
  std::once_flag once;
  Clock::time_point start;
  std::array<std::vector<double>, kStreams> milliseconds;
  std::vector<std::jthread> threads(kStreams);
  for (int i = 0; i < kStreams; ++i) {
    threads[i] = std::jthread([&, i] {
      std::vector<std::atomic<Clock::time_point>> sent(frames);
      std::atomic<int64_t> scored = 0;
      std::atomic<int> lag = 0;
      const auto stream = Must(client->Open(request, [&](const FrameScores& scores) {
        const int64_t frame = scored++;
        if (frame < kDeliveryFrames || frame + lag + 4 >= frames) return;
        milliseconds[i].push_back(1e3 * SecondsSince(sent[LastPacketOf(clips, frame + lag)]));
        CHECK(test::SameBits(scores.values, expected.values[(frame - 1) % kDeliveryFrames + 1]))
            << "frame " << frame << " has a wrong score";
      }));
      lag = stream->acceptance().lag;
      for (int place = 0; place < frames; ++place) {
        if (place == kDeliveryFrames) {
          while (scored < kDeliveryFrames - 8) std::this_thread::sleep_for(kPeriod);
          warm.arrive_and_wait();
          std::call_once(once, [&] { start = Clock::now() + 10 * kPeriod; });
        }
        // Encoders that started apart have their key frames apart.
        if (place >= kDeliveryFrames)
          std::this_thread::sleep_until(start + (place - kDeliveryFrames) * kPeriod +
                                        i * (kDeliveryFrames + 1) * kPeriod / kStreams);
        sent[place] = Clock::now();
        for (int input = 0; input < 2; ++input)
          CHECK_OK(stream->WritePacket(input, clips[input].packets[place % kDeliveryFrames]));
      }
      CHECK_OK(stream->Finish());
    });
  }
  threads.clear();
  std::vector<double> all;
  for (const std::vector<double>& own : milliseconds) all.insert(all.end(), own.begin(), own.end());
  std::ranges::sort(all);
  absl::PrintF("%d streams of the delivery clips at 60 frames a second, as packets\n", kStreams);
  absl::PrintF(
      "From the last packet that a score depends on: median %.1f ms, 99th percentile %.1f, most "
      "%.1f\n",
      all[all.size() / 2], all[all.size() * 99 / 100], all.back());
}

}  // namespace vmafd::bench
