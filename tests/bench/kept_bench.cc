// Probes of one scene from several clients, with and without a kept reference.

#include <array>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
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

constexpr int kClients = 8;

// Gives the pairs a second, and the packets' bytes on the wire over those of the probes.
std::string TimeProbes(const test::DaemonProcess& daemon, const Request& request,
                       const Clips& clips, const test::CodedScores& expected, double seconds) {
  Tally tally;
  const auto before = daemon.Scrape();
  const Clock::time_point start = Clock::now();
  std::vector<std::jthread> threads(kClients);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const auto client = Connect(daemon.address(), {false});
      while (!tally.stop) {
        CHECK(Must(ScorePackets(*client, request, clips)) == expected) << "a score is wrong";
        tally.pairs += kDeliveryFrames;
      }
    });
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  tally.stop = true;
  threads.clear();
  const double rate = tally.pairs / SecondsSince(start);
  double bytes_of_a_probe = 0;
  for (const Packet& packet : clips[1].packets) bytes_of_a_probe += packet.data.size();
  const char* const name = "vmafd_packet_bytes_total";
  const double bytes = daemon.Scrape().at(name) - before.at(name);
  return absl::StrFormat(" %10.0f %6.2f", rate,
                         bytes * kDeliveryFrames / (bytes_of_a_probe * tally.pairs));
}

}  // namespace

void BenchKept(const Settings& settings) {
  if (test::SharedFolder().empty())
    return static_cast<void>(absl::PrintF("The delivery clips need $VMAFD_SHARED\n"));
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  absl::PrintF("Probes of %d frames from %d clients: pairs a second, and bytes over the probes'\n",
               kDeliveryFrames, kClients);
  absl::PrintF("%-6s %17s %17s\n", "Encode", "master sent", "master kept");
  for (const char* codec : {"h264", "hevc"}) {
    const Clips clips = {test::CodedClip::Read(MasterPath()),
                         test::CodedClip::Read(absl::StrCat(
                             test::SharedFolder(), "/clips/encode_1080p_", codec, ".mp4"))};
    Request request = WithCodings({.models = {{}}, .model_scores_only = true}, clips);
    const test::CodedScores expected =
        Must(ScorePackets(*Must(OpenInProcess({Backend::kCpu})), request, clips));
    // These make the decoders.
    TimeProbes(daemon, request, clips, expected, 0.1);
    const std::string sent = TimeProbes(daemon, request, clips, expected, 2 * settings.seconds);
    // This daemon sees no other reference, so the frames' numbers will do.
    for (char frame = 0; frame < kDeliveryFrames; ++frame)
      request.reference_hashes.push_back({frame});
    CHECK_OK(ScorePackets(*Connect(daemon.address()), request, clips));
    absl::PrintF("%-6s%s%s\n", codec, sent,
                 TimeProbes(daemon, request, clips, expected, 2 * settings.seconds));
  }
}

}  // namespace vmafd::bench
