// A daemon whose sessions never have the same shape twice.

#include <random>

#include "absl/strings/str_format.h"
#include "client/remote.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

constexpr int kClients = 8;
constexpr int kReadings = 12;

void ScoreAnyShape(Client& client, std::minstd_rand& random) {
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  const auto any_format = [&] {
    return Format{{between(32, 320), between(32, 240)},
                  between(0, 1) == 0 ? 8 : 10,
                  static_cast<Chroma>(between(0, 2))};
  };
  const int frames = between(1, 4);
  std::vector<test::Clip> clips;
  for (int input = between(1, 3); input >= 0; --input) {
    const Format format = any_format();
    clips.push_back({format, {std::vector<uint8_t>(format.frame_bytes(), 1)}, frames});
  }
  Request request = test::RequestFor(clips);
  request.features = {
      {std::array{"psnr", "float_ssim", "psnr_hvs", "float_moment"}[between(0, 3)]}};
  if (between(0, 3) > 0) request.models.clear();
  CHECK_EQ(test::Must(test::Score(client, request, clips)).back().summary.frames, frames);
}

}  // namespace

void BenchShapes(const Settings& settings) {
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  std::atomic<int64_t> sessions = 0;
  std::vector<std::jthread> clients(kClients);
  for (int i = 0; i < kClients; ++i) {
    clients[i] = std::jthread([&, i](const std::stop_token& stop) {
      std::minstd_rand random(i + 1);
      for (std::unique_ptr<Client> client; !stop.stop_requested(); ++sessions) {
        if (client == nullptr || random() % 64 == 0)
          client = Connect(daemon.address(), {i % 2 == 0});
        ScoreAnyShape(*client, random);
      }
    });
  }
  absl::PrintF("%9s %13s\n", "sessions", "resident MiB");
  std::vector<double> resident;
  for (int reading = 0; reading < kReadings; ++reading) {
    // It swings with the sessions that are open, so each reading is a mean.
    constexpr int kSamples = 50;
    double sum = 0;
    for (int i = 0; i < kSamples; ++i) {
      std::this_thread::sleep_for(
          std::chrono::duration<double>(settings.soak_seconds / kReadings / kSamples));
      sum += daemon.ResidentMiB();
    }
    absl::PrintF("%9d %13.1f\n", sessions.load(), resident.emplace_back(sum / kSamples));
  }
  CheckFlat("host", resident);
}

}  // namespace vmafd::bench
