// Any chunking, interleaving and count of threads gives the same bits.

#include <random>

#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

class PropertyTest : public OwnDaemonFixture {
 protected:
  struct Piece {
    int input;
    int frame;
    size_t offset;
    size_t bytes;
  };

  // Cuts the frames anyhow, and shuffles the pieces of runs of frames that fit the window.
  static std::vector<Piece> Cut(std::span<const Clip> inputs, int window,
                                std::minstd_rand& random) {
    std::vector<Piece> pieces;
    for (int first = 0, count = 0; first < inputs[0].frames; first += count) {
      count = static_cast<int>(std::min<int64_t>(1 + random() % window, inputs[0].frames - first));
      const auto start = std::ssize(pieces);
      for (int i = 0; i < count * std::ssize(inputs); ++i) {
        const size_t whole = inputs[i / count].format.frame_bytes();
        const size_t longest = whole >> random() % 6;
        for (size_t offset = 0; offset < whole; offset += pieces.back().bytes) {
          pieces.push_back({i / count, first + i % count, offset,
                            std::min<size_t>(1 + random() % longest, whole - offset)});
        }
      }
      std::shuffle(pieces.begin() + start, pieces.end(), random);
    }
    return pieces;
  }

  void Check(int seed) {
    std::minstd_rand random(seed);
    const auto format = [&](int least) {
      return Format{
          {least + static_cast<int>(random() % 40), least + static_cast<int>(random() % 40)},
          random() % 2 == 0 ? 8 : 10,
          static_cast<Chroma>(random() % 3)};
    };
    // Few frames of every metric, or many windows of small ones.
    const bool large = seed % 4 == 0;
    const int frames = large ? 6 : 150;
    const Format reference = format(large ? 216 : 17);
    const std::vector<Clip> inputs = {
        MakeClip(reference, frames, 0, Content::kBanded),
        MakeClip(seed % 3 == 0 ? format(40) : reference, frames, 2, Content::kBanded)};
    const Request request = EveryMetric(inputs);
    RawCall call(*stub_);
    const int window = call.Open(ToProto(request)).window_count();
    ASSERT_GT(window, 0);
    for (const auto& [input, frame, offset, bytes] : Cut(inputs, window, random)) {
      call.Chunk(input, frame, static_cast<int64_t>(offset),
                 inputs[input].frame(frame).subspan(offset, bytes));
    }
    for (const int input : {seed % 2, 1 - seed % 2}) call.End(input, frames);
    ASSERT_OK_AND_ASSIGN(const Series scores, call.Finish());
    EXPECT_EQ(scores, ScoreAlone(request, inputs)[0]) << "seed " << seed;
  }
};

TEST_P(PropertyTest, AnyChunkingInterleavingAndThreadCountGivesTheSameBits) {
  for (const int threads : {1, 2, 7}) {
    Start({absl::StrCat("--threads=", threads)});
    std::array<std::jthread, 4> clients;
    for (int i = 0; i < 4; ++i)
      clients[i] = std::jthread([this, seed = 4 * threads + i] { Check(seed); });
  }
}

VMAFD_ON_EACH_BACKEND(PropertyTest);

}  // namespace
}  // namespace vmafd::test
