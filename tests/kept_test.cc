// References that a daemon keeps, through the C++ library.

#include <cstring>
#include <thread>

#include "client/remote.h"
#include "tests/support/engine_test.h"
#include "tests/support/process.h"

namespace vmafd::test {
namespace {

constexpr char kKeptBytes[] = "vmafd_kept_reference_bytes";
constexpr char kHits[] = "vmafd_kept_reference_sessions_total{outcome=\"hit\"}";

class KeptTest : public BackendTest {
 protected:
  void Start(const Arguments& flags = {}) {
    daemon_.emplace(Arguments{"--backend", BackendName(GetParam()), "--pinned_reserve_mib=16",
                              "--device_reserve_mib=16"} +
                    flags);
  }

  // `title` tells references apart.
  static Request Hashed(Request request, char title, int64_t frames) {
    for (int64_t frame = 0; frame < frames; ++frame) {
      FrameHash& hash = request.reference_hashes.emplace_back(FrameHash{title});
      std::memcpy(&hash[1], &frame, sizeof(frame));
    }
    return request;
  }

  // Checks the scores, and returns whether the reference was kept.
  bool Hits(char title, const std::vector<Clip>& clips, bool shared_memory = false) {
    const double before = daemon_->Scrape().at(kHits);
    const Request request = RequestFor(clips);
    EXPECT_EQ(Must(Score(*Connect(daemon_->address(), {shared_memory}),
                         Hashed(request, title, clips[0].frames), clips)),
              ScoreAlone(request, clips));
    return daemon_->Scrape().at(kHits) > before;
  }

  // Longer than any window. Each frame counts as 128 KiB, so the reference takes 10 MiB.
  const std::vector<Clip> pair_ = MakePair({{96, 64}}, 80);
  std::optional<DaemonProcess> daemon_;
};

TEST_P(KeptTest, AHitHasTheBitsOfAPlainRunWhateverItsRenditions) {
  Start();
  EXPECT_FALSE(Hits('a', pair_));
  for (const bool shared_memory : {false, true}) {
    for (const int length : {1, 70, 80, 150}) {
      EXPECT_TRUE(Hits('a',
                       {pair_[0], MakeClip({{96, 64}}, length, 3), MakeClip({{48, 32}, 10}, 9, 2)},
                       shared_memory));
    }
  }
  EXPECT_FALSE(Hits('b', MakePair({{96, 64}}, 80, Content::kNoise)));
}

TEST_P(KeptTest, HashesOfAnotherFormatOrOfUnsentFramesAreAMiss) {
  Start();
  EXPECT_FALSE(Hits('a', {pair_[0], MakeClip({{96, 64}}, 10, 2)}));
  EXPECT_FALSE(Hits('a', pair_));
  EXPECT_FALSE(Hits('a', MakePair({{64, 96}}, 80)));
  EXPECT_FALSE(Hits('a', MakePair({{64, 96}, 10}, 80)));
}

TEST_P(KeptTest, MoreFramesThanHashesAreRefused) {
  Start();
  EXPECT_THAT(
      Score(*Connect(daemon_->address()), Hashed(RequestFor(pair_), 'a', 5), pair_).status(),
      FailsWith(absl::StatusCode::kInvalidArgument, "more frames than hashes"));
}

TEST_P(KeptTest, TheOneThatHasBeenIdleLongestGoesFirst) {
  Start({"--kept_budget_mib=25"});
  for (const char title : {'a', 'b'}) EXPECT_FALSE(Hits(title, pair_));
  EXPECT_TRUE(Hits('a', pair_));
  EXPECT_FALSE(Hits('c', pair_));
  EXPECT_TRUE(Hits('a', pair_));
  EXPECT_FALSE(Hits('b', pair_));
  // One that could never fit costs the others nothing.
  for (int i = 0; i < 2; ++i) EXPECT_FALSE(Hits('d', MakePair({{96, 64}}, 201)));
  EXPECT_EQ(daemon_->Scrape().at(kKeptBytes), 20 << 20);
}

TEST_P(KeptTest, ItExpires) {
  Start({"--kept_seconds=0.5"});
  EXPECT_FALSE(Hits('a', pair_));
  EXPECT_TRUE(Eventually([&] {
    const auto samples = daemon_->Scrape();
    return samples.at(kKeptBytes) + samples.at("vmafd_memory_used_bytes{kind=\"device\"}") == 0;
  }));
  EXPECT_FALSE(Hits('a', pair_));
}

TEST_P(KeptTest, ItGivesWayToSessions) {
  Start({"--device_budget_mib=128"});
  const auto client = Connect(daemon_->address(), {.retry_time = {}});
  const std::vector<Clip> large = MakePair({{640, 360}}, 160);
  const Request request = {large[0].format, {large[1].format}, {}, {{"psnr"}}};
  const auto sessions_that_fit = [&] {
    std::vector<std::unique_ptr<ScoreStream>> open;
    while (open.emplace_back(client->Open(request, nullptr).value_or(nullptr)) != nullptr) continue;
    return open.size() - 1;
  };
  const auto await_idle = [&] {
    return Eventually([&] { return daemon_->Scrape().at("vmafd_sessions_active") == 0; });
  };
  const size_t alone = sessions_that_fit();
  ASSERT_GT(alone, 0);
  ASSERT_TRUE(await_idle());
  ASSERT_OK(Score(*client, Hashed(request, 'a', 160), large).status());
  EXPECT_GT(daemon_->Scrape().at(kKeptBytes), 50 << 20);
  EXPECT_EQ(sessions_that_fit(), alone);
  EXPECT_EQ(daemon_->Scrape().at(kKeptBytes), 0);
}

TEST_P(KeptTest, SessionsThatKeepUseAndEvictSideBySideAllHaveTheirBits) {
  Start({"--kept_budget_mib=25"});
  std::vector<std::jthread> threads(6);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([this, title = static_cast<char>(i % 3)] {
      const std::vector<Clip> clips = MakePair({{96, 64}}, 80, static_cast<Content>(title));
      for (int round = 0; round < 4; ++round) Hits(title, clips, round % 2 == 0);
    });
  }
}

VMAFD_ON_EACH_BACKEND(KeptTest);

TEST(DeviceBudgetTest, ItIsNoMoreThanTheDeviceCanSpare) {
  constexpr size_t kGiB = size_t{1} << 30;
  const MemoryOptions asked = {.device_reserve = 2 * kGiB, .device_budget = 16 * kGiB};
  DeviceControls controls;
  const auto device = WrapForTest(OpenCpuDevice(1), controls);
  EXPECT_EQ(FitToDevice(asked, *device).device_budget, 16 * kGiB);
  controls.free_bytes = 80 * kGiB;
  EXPECT_EQ(FitToDevice(asked, *device).device_budget, 16 * kGiB);
  controls.free_bytes = 10 * kGiB;
  EXPECT_EQ(FitToDevice(asked, *device).device_budget, 9 * kGiB);
  controls.free_bytes = kGiB;
  EXPECT_EQ(FitToDevice(asked, *device).device_reserve, kGiB / 8 * 7);
}

}  // namespace
}  // namespace vmafd::test
