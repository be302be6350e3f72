// Frames that the CPU scores where they were written, or in memory that their owner has lent.

#include <future>

#include "engine/sources/in_place_frames.h"
#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

class InPlaceTest : public testing::Test {
 protected:
  InPlaceTest() {
    rig_.Start(Backend::kCpu, {.default_source = std::make_shared<InPlaceFrames>()});
    uploading_.Start(Backend::kCpu);
  }

  std::vector<Series> Uploaded(const Request& request, std::span<const Clip> inputs) const {
    return Must(Score(*uploading_.client, request, inputs));
  }

  Rig rig_;
  Rig uploading_;
};

TEST_F(InPlaceTest, ThereIsOneRingAndNoUploadOfPictures) {
  const std::vector<Clip> inputs = MakePair({{256, 128}}, 70);
  const Request request = RequestFor(inputs);
  EXPECT_EQ(Must(Score(*rig_.client, request, inputs)), Uploaded(request, inputs));
  const int64_t picture = inputs[0].format.size.area();
  EXPECT_LT(rig_.uploaded_bytes, picture);
  const auto stream = Must(rig_.client->Open(request, nullptr));
  const auto other = Must(uploading_.client->Open(request, nullptr));
  const Acceptance& terms = stream->acceptance();
  EXPECT_EQ(terms.window, other->acceptance().window);
  EXPECT_EQ(uploading_.engine->memory().pinned.live - rig_.engine->memory().pinned.live,
            terms.window * terms.slot_bytes);
}

TEST_F(InPlaceTest, TheLibraryScoresInPlaceOnTheCpu) {
  const Request request = RequestFor(MakePair({{64, 48}}, 1));
  const auto client = Must(OpenInProcess({.backend = Backend::kCpu}));
  EXPECT_TRUE(Must(client->Open(request, nullptr))->takes_loans());
  EXPECT_FALSE(Must(uploading_.client->Open(request, nullptr))->takes_loans());
}

// The clips go twice round the ring, with history, conversions, and renditions that end early.
TEST_F(InPlaceTest, SessionsUnderLoadGiveTheBitsOfUploadedFrames) {
  const Format format = {{64, 48}};
  const std::vector<Clip> inputs = {MakeClip(format, 140, 0), MakeClip(format, 140, 1),
                                    MakeClip({{40, 30}, 10}, 67, 2), MakeClip(format, 3, 3)};
  std::vector<Request> requests(3, RequestFor(inputs));
  requests[0].features.push_back({"motion", {{"motion_five_frame_window", "true"}}});
  requests[1].subsample = 3;
  // This reads nothing of the renditions.
  requests[2].models.clear();
  requests[2].features = {{"motion"}};
  rig_.controls.delay_microseconds = 300;
  std::vector<std::future<void>> sessions;
  for (const Request& request : requests) {
    const std::vector<Series> expected = Uploaded(request, inputs);
    for (const Sending sending : {Sending::kWritten, Sending::kLent, Sending::kMixed}) {
      sessions.push_back(std::async(std::launch::async, [&, expected, sending] {
        EXPECT_EQ(Must(Score(*rig_.client, request, inputs, kNeverWait, sending)), expected);
      }));
    }
  }
}

TEST_F(InPlaceTest, ALoanLastsWhileKernelsMayReadIt) {
  const std::vector<Clip> inputs = MakePair({{64, 48}}, 200);
  const auto owner = std::make_shared<int>();
  auto stream = Must(rig_.client->Open(RequestFor(inputs), nullptr));
  for (int frame = 0; frame < inputs[0].frames; ++frame) {
    for (const int input : {0, 1})
      ASSERT_OK(stream->Lend(input, frame, {owner, inputs[input].frame(frame).data()}));
    // Motion looks back one frame.
    EXPECT_GE(owner.use_count() - 1, 2);
    EXPECT_LE(owner.use_count() - 1, 2 * (stream->acceptance().window + 1));
  }
  stream.reset();
  EXPECT_EQ(owner.use_count(), 1);
}

TEST_F(InPlaceTest, APictureThatCannotBeReadInPlaceIsCopied) {
  const std::vector<Clip> inputs = MakePair({{64, 48}, 10}, 1);
  const Request request = RequestFor(inputs);
  for (const auto& [rig, offset] : {std::pair(&rig_, 1), {&uploading_, 0}}) {
    std::vector<double> values;
    const auto stream = Must(
        rig->client->Open(request, [&](const FrameScores& scores) { values = scores.values; }));
    for (const int input : {0, 1}) {
      const auto bytes = std::make_shared<std::vector<uint8_t>>(offset);
      std::ranges::copy(inputs[input].frame(0), std::back_inserter(*bytes));
      ASSERT_OK(stream->Lend(input, 0, {bytes, bytes->data() + offset}));
      EXPECT_EQ(bytes.use_count(), 1);
    }
    ASSERT_OK(stream->Finish());
    EXPECT_EQ(values, Uploaded(request, inputs)[0].frames[0].values);
  }
}

TEST_F(InPlaceTest, ARefusedLoanLeavesTheSessionAsItWas) {
  const std::vector<Clip> inputs = MakePair({{64, 48}}, 1);
  const Request request = RequestFor(inputs);
  const auto owner = std::make_shared<int>();
  std::vector<double> values;
  const auto stream =
      Must(rig_.client->Open(request, [&](const FrameScores& scores) { values = scores.values; }));
  const auto lend = [&](int input, int picture) {
    return stream->Lend(input, 0, {owner, inputs[picture].frame(0).data()});
  };
  EXPECT_THAT(stream->Lend(0, 0, nullptr), IsInvalid("has no picture"));
  EXPECT_THAT(lend(2, 0), IsInvalid("there is no input 2"));
  ASSERT_OK(lend(0, 0));
  EXPECT_THAT(lend(0, 1), IsInvalid("was sent twice"));
  ASSERT_OK(lend(1, 1));
  ASSERT_OK(stream->Finish());
  EXPECT_EQ(values, Uploaded(request, inputs)[0].frames[0].values);
}

}  // namespace
}  // namespace vmafd::test
