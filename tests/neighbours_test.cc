// What one client of a daemon cannot do to the others.

#include <sys/stat.h>

#include <deque>

#include "absl/strings/str_replace.h"
#include "proto/shared_memory.h"
#include "tests/daemon_fixture.h"
#include "tests/support/test_model.h"

namespace vmafd::test {
namespace {

// The test model with as many support vectors as a model may have.
std::string ExpensiveModel() {
  std::string vectors;
  for (int i = 3; i < 20000; ++i) absl::StrAppend(&vectors, "1e-9 1:", i % 7, " \\n");
  return absl::StrReplaceAll(kTestModel,
                             {{"total_sv 3", "total_sv 20000"}, {"SV\\n", "SV\\n" + vectors}});
}

size_t BytesInMemory(const Link& link) {
  struct stat status = {};
  PCHECK(fstat(link.region.get(), &status) == 0);
  return status.st_blocks * 512;
}

class NeighboursTest : public OwnDaemonFixture {
 protected:
  v1::Opening SharedOpening(const Link& link, Size size) const {
    v1::Opening opening = Opening(size);
    opening.set_shared_memory_token(link.token());
    return opening;
  }

  v1::Opening Opening(Size size) const {
    Request request = request_;
    request.reference = request.renditions[0] = {size};
    return ToProto(request);
  }
};

TEST_P(NeighboursTest, ExpensiveModelsDoNotMakeTheDeviceCountAsHung) {
  Start({"--hang_seconds=1"});
  const std::vector<Clip> tiny = MakePair({{32, 32}}, 3000);
  Request expensive = RequestFor(tiny);
  expensive.models.clear();
  for (int i = 0; i < 8; ++i)
    expensive.models.push_back({.name = absl::StrCat("copy", i), .json = ExpensiveModel()});
  std::atomic<int> scored = 0;
  const auto client = Connect(daemon_->address());
  const auto stream = Must(client->Open(expensive, [&](const FrameScores&) { ++scored; }));
  std::jthread feeder([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      if (!stream->Write(i % 2, i / 2, PictureOf(tiny[i % 2], i / 2)).ok()) return;
    }
  });
  Request cheap = RequestFor(tiny);
  cheap.models.clear();
  const auto start = std::chrono::steady_clock::now();
  while (std::chrono::steady_clock::now() < start + std::chrono::seconds(4))
    ASSERT_OK(Score(*client, cheap, tiny)) << daemon_->err();
  feeder = {};
  stream->Cancel(absl::CancelledError("enough"));
  EXPECT_GT(scored, 0);
  EXPECT_EQ(Health(channel_), "SERVING");
}

TEST_P(NeighboursTest, TimingNewLiveRequestsDelaysNoOtherOpening) {
  StartFaulty({"--max_live_load=10", "--kernel_sample_ms=-1"});
  v1::Opening live = opening_;
  live.set_live_frame_rate(1);
  ASSERT_GT(RawCall(*stub_).Open(live).window_count(), 0);

  // More new kinds than a fixed pool of threads would have, and the first one's trial is stuck.
  trap_.hang_microseconds = 5'000'000;
  trap_.Set(Trap::kHang, 1);
  std::atomic<int> timed = 0;
  std::vector<std::jthread> openings;
  openings.reserve(6);
  for (int i = 0; i < 6; ++i) {
    openings.emplace_back([&, i] {
      v1::Opening opening = Opening({70 + i, 50});
      opening.set_live_frame_rate(1e-3);
      EXPECT_GT(RawCall(*stub_).Open(opening).window_count(), 0);
      ++timed;
    });
  }
  ASSERT_TRUE(Eventually([&] { return trap_.sprung.load(); }));
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  EXPECT_GT(RawCall(*stub_).Open(live).window_count(), 0);
  EXPECT_GT(RawCall(*stub_).Open(opening_).window_count(), 0);
  EXPECT_EQ(timed, 0) << "those two openings have waited for a trial";
  openings.clear();
  trap_.Set(Trap::kSticky, 0);
}

TEST_P(NeighboursTest, NoRegionIsMadeForASessionThatDoesNotFit) {
  Start({"--device_budget_mib=110"});
  RawCall first(*stub_);
  ASSERT_GT(first.Open(Opening({1920, 1080})).window_count(), 0);
  const auto pinned = [&] {
    return daemon_->Scrape().at("vmafd_memory_reserved_bytes{kind=\"pinned\"}");
  };
  const double before = pinned();
  Link link = NewLink();
  RawCall second(*stub_);
  second.Open(SharedOpening(link, {1920, 1080}));
  EXPECT_THAT(second.Finish(), FailsWith(absl::StatusCode::kResourceExhausted, "device memory"));
  EXPECT_EQ(pinned(), before);
}

TEST_P(NeighboursTest, ARegionThatIsTakenBackLeavesMemoryThoughItsClientMapsIt) {
  Start({"--pinned_budget_mib=100"});
  Link link = NewLink();
  {
    RawCall call(*stub_);
    ASSERT_GT(call.Open(SharedOpening(link, {1920, 1080})).shared_region(), 0);
    call.Finish().IgnoreError();
  }
  link.Receive();
  const auto mapped = Must(MapRegion(link.region.get(), link.message.bytes));
  ASSERT_GE(BytesInMemory(link), link.message.bytes);
  RawCall next(*stub_);
  ASSERT_GT(next.Open(Opening({1920, 1080})).window_count(), 0);
  EXPECT_EQ(BytesInMemory(link), 0u);
}

TEST_P(NeighboursTest, ColourAndFrameRateCrossTheWire) {
  Start({});
  EXPECT_FALSE(opening_.reference().has_colour() || opening_.reference().has_frame_rate());
  Request request = request_;
  // A matrix of 0 is the identity, and must not be taken for an unset field.
  request.reference.colour = {0, ColourRange::kFull, 16, 9};
  request.reference.frame_rate = {30000, 1001};
  const auto client = Connect(daemon_->address());
  EXPECT_EQ(Must(client->Open(request, nullptr))->acceptance().renditions[0].scored_format,
            request.reference);
  EXPECT_EQ(Must(Score(*client, request, inputs_))[0], expected_);
  v1::Opening opening = opening_;
  opening.mutable_reference()->mutable_colour()->set_transfer(-1);
  RawCall call(*stub_);
  call.Open(opening);
  EXPECT_THAT(call.Finish(), IsInvalid("the reference: the colour transfer must be a code"));
}

VMAFD_ON_THE_CPU(NeighboursTest);

}  // namespace
}  // namespace vmafd::test
