#include "media/decode/checked_decoder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/status.h"

namespace vmafd::test {
namespace {

using Manner = Decoder::Manner;

// Holds two pictures back, and gives them in the order of their times. A packet that says "!" is
// damaged, one that says "?" is beyond a fast decoder, and one that says "-" has no picture.
class FakeDecoder final : public Decoder {
 public:
  explicit FakeDecoder(Manner manner, bool picky) : manner_(manner), picky_(picky) {}

  absl::Status Decode(const NumberedPacket* packet, PictureSink sink) override {
    if (packet != nullptr && packet->data != "-") {
      if (packet->data == "!" && manner_ == Manner::kFast) return absl::DataLossError("damage");
      if (packet->data == "?" && picky_) return absl::UnimplementedError("too hard");
      held_.emplace_back(*packet->time, packet->number);
      std::ranges::sort(held_);
    }
    for (; held_.size() > (packet != nullptr ? 2 : 0); held_.erase(held_.begin()))
      VMAFD_RETURN_IF_ERROR(
          sink({.packet = held_[0].second, .damaged = manner_ == Manner::kCareful}));
    return absl::OkStatus();
  }

 private:
  const Manner manner_;
  const bool picky_;
  std::vector<std::pair<int64_t, int64_t>> held_;
};

// Open groups: the key frames at 0, 4 and 8 are coded before the picture that they follow.
// Returns the times of the pictures, with a "c" after each that a careful decoder gave.
std::string Decode(std::string_view contents, int64_t most_kept_cost = 1 << 20) {
  constexpr int kTimes[] = {0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9};
  bool picky = true;
  CheckedDecoder decoder(
      [&](Manner manner, const absl::Status& refusal) {
        picky &= refusal.ok();
        return std::make_unique<FakeDecoder>(manner, picky && manner == Manner::kFast);
      },
      most_kept_cost);
  std::string shown;
  const auto sink = [&](const DecodedPicture& picture, const CheckedDecoder::Label& label) {
    absl::StrAppend(&shown, *label.time, picture.damaged ? "c " : " ");
    return absl::OkStatus();
  };
  absl::Status status;
  for (size_t i = 0; i < contents.size() && status.ok(); ++i) {
    const int time = kTimes[i % std::size(kTimes)];
    status =
        decoder.Decode(NumberedPacket{{std::string(1, contents[i]), time, time % 4 == 0}}, sink);
  }
  if (status.ok()) status = decoder.Decode(std::nullopt, sink);
  return shown + std::string(status.message());
}

TEST(CheckedDecoderTest, EachPictureComesOnceWhereverTheDamageLies) {
  EXPECT_EQ(Decode("..........."), "0 1 2 3 4 5 6 7 8 9 10 ");
  EXPECT_EQ(Decode("!.........."), "0c 1c 2c 3c 4 5 6 7 8 9 10 ");
  EXPECT_EQ(Decode(".....!....."), "0 1 2 3c 4c 5c 6c 7c 8 9 10 ");
  EXPECT_EQ(Decode("..........!"), "0 1 2 3 4 5 6 7 8c 9c 10c ");
}

TEST(CheckedDecoderTest, AnotherFastDecoderTakesOverWhatOneCannotDecode) {
  EXPECT_EQ(Decode("......?...."), "0 1 2 3 4 5 6 7 8 9 10 ");
}

TEST(CheckedDecoderTest, WhatItKeepsAndWaitsForIsBounded) {
  EXPECT_THAT(Decode(".....!.....", 600), testing::StartsWith("0 1 2 damage, and its key frame"));
  EXPECT_EQ(Decode(std::string(2000, '-')), "1024 packets in a row have given no picture");
}

}  // namespace
}  // namespace vmafd::test
