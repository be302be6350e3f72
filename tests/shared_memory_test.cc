// Rings that the daemon shares with clients on its host.

#include "proto/shared_memory.h"

#include <unistd.h>

#include <cstring>
#include <thread>

#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

class SharedMemoryTest : public DaemonFixture {
 protected:
  v1::Opening OpeningFor(const Link& link) const {
    v1::Opening opening = opening_;
    opening.set_shared_memory_token(link.token());
    return opening;
  }
};

TEST_P(SharedMemoryTest, IsChosenWhereItWorksAndGivesTheSameScores) {
  for (const bool shared : {true, false}) {
    const auto client = Connect(daemon_->address(), {shared});
    // The second session reuses the connection and its region.
    for (int session = 0; session < 2; ++session)
      EXPECT_EQ(Must(Score(*client, request_, inputs_))[0], expected_);
    EXPECT_EQ(Must(client->Open(request_, nullptr))->copies_frames(), !shared);
  }
  std::map<std::string, double> samples = daemon_->Scrape();
  for (const char* transport : {"grpc", "shared_memory"}) {
    EXPECT_EQ(samples[absl::StrCat("vmafd_received_bytes_total{transport=\"", transport, "\"}")],
              2 * 2 * kFrames * inputs_[0].format.frame_bytes());
  }
}

TEST_P(SharedMemoryTest, ChunksTakeOverWhereItIsOffOrUsedUp) {
  for (const char* flag : {"--shared_memory_mib=0", "--shared_memory_mib=1"}) {
    const DaemonProcess daemon({"--backend=cpu", flag});
    const auto client = Connect(daemon.address());
    EXPECT_TRUE(Must(client->Open(request_, nullptr))->copies_frames());
    EXPECT_EQ(Must(Score(*client, request_, inputs_))[0], expected_);
  }
}

TEST_P(SharedMemoryTest, ATokenWorksOnceAndARegionKeepsItsSize) {
  Link link = NewLink();
  const v1::Opening opening = OpeningFor(link);
  RawCall first(*stub_);
  const int64_t region = first.Open(opening).shared_region();
  link.Receive();
  EXPECT_GT(region, 0);
  EXPECT_EQ(link.message.region, region);
  EXPECT_NE(ftruncate(link.region.get(), 0), 0);
  EXPECT_NE(ftruncate(link.region.get(), 2 * link.message.bytes), 0);

  RawCall replay(*stub_);
  EXPECT_EQ(replay.Open(opening).shared_region(), 0);
  // While the region is in use, the link's next session gets another.
  RawCall second(*stub_);
  EXPECT_GT(second.Open(OpeningFor(link)).shared_region(), region);
}

TEST_P(SharedMemoryTest, ARegionNeverShowsAnotherClientsFrames) {
  ASSERT_OK(Score(*Connect(daemon_->address()), request_, inputs_));
  Link link = NewLink();
  RawCall call(*stub_);
  call.Open(OpeningFor(link));
  link.Receive();
  const auto ring = Must(MapRegion(link.region.get(), link.message.bytes));
  EXPECT_EQ(std::count(ring.get(), ring.get() + link.message.bytes, 0), link.message.bytes);
}

TEST_P(SharedMemoryTest, ChangingSlotsInFlightHarmsNoOtherSession) {
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  constexpr int kRounds = 10;
  for (int round = 0; round < kRounds; ++round) {
    Link link = NewLink();
    v1::Opening opening = OpeningFor(link);
    if (round % 2 == 1) opening.mutable_renditions(0)->set_width(40);
    RawCall call(*stub_);
    const int window = call.Open(opening).window_count();
    link.Receive();
    const auto ring = Must(MapRegion(link.region.get(), link.message.bytes));
    const std::jthread scribbler([&](const std::stop_token& stop) {
      for (uint8_t value = 0; !stop.stop_requested(); value += 85)
        std::memset(ring.get(), value, link.message.bytes);
    });
    for (int i = 0; i < 2 * window; ++i) call.Filled(i % 2, i / 2);
    SendFrames(bystander, 5 * round, 5 * round + 5);
    for (int input = 0; input < 2; ++input) call.End(input, window);
    const absl::Status status = call.Finish().status();
    EXPECT_THAT(status, testing::AnyOf(absl::OkStatus(), IsInvalid("out of range")));
  }
  ExpectRightToTheEnd(bystander, 5 * kRounds);
}

TEST_P(SharedMemoryTest, ASlotOutsideTheWindowIsRefused) {
  const Link link = NewLink();
  RawCall call(*stub_);
  call.Filled(0, call.Open(OpeningFor(link)).window_count());
  EXPECT_THAT(call.Finish(), IsInvalid("has no slot yet"));
}

VMAFD_ON_EACH_BACKEND(SharedMemoryTest);

}  // namespace
}  // namespace vmafd::test
