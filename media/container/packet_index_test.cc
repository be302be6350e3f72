#include "media/container/packet_index.h"

#include <vector>

#include "gmock/gmock.h"

namespace vmafd {
namespace {

using Label = PacketIndex::Label;

std::optional<PacketIndex> From(const std::vector<Label>& labels) {
  return PacketIndex::From(labels);
}

TEST(PacketIndexTest, AnOpenGroupsLeadingFramesBelongToTheKeyFrameBefore) {
  const PacketIndex index =
      From({{0, true, true}, {20}, {10, false, true}, {50, true}, {30}, {40}, {60}}).value();
  EXPECT_THAT(index.frame_of_packet, testing::ElementsAre(-1, 0, -1, 3, 1, 2, 4));
  EXPECT_EQ(index.time_of(1), 30);
  EXPECT_EQ(index.KeyBefore(2).packet, 0);
  EXPECT_EQ(index.KeyBefore(3).packet, 3);
  EXPECT_EQ(index.KeyBefore(99).packet, 3);
}

TEST(PacketIndexTest, DoubtfulLabelsGiveNone) {
  EXPECT_FALSE(From({}));
  EXPECT_FALSE(From({{0}, {1, true}})) << "no key frame at the start";
  EXPECT_FALSE(From({{0, true}, {}})) << "no time";
  EXPECT_FALSE(From({{0, true}, {1}, {1}})) << "equal times";
  EXPECT_FALSE(From({{1, true}, {0}})) << "a frame before the first key frame";
  EXPECT_FALSE(From({{0, true}, {4}, {2, true}})) << "a clock that goes back";
  EXPECT_FALSE(From({{0, true, true}})) << "nothing shown";
  std::vector<Label> labels = {{0, true}, {1000}};
  for (int time = 1; time < 50; ++time) labels.push_back({time});
  EXPECT_FALSE(From(labels)) << "a frame far from its place";
}

}  // namespace
}  // namespace vmafd
