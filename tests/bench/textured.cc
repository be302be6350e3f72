#include "tests/bench/textured.h"

#include <thread>

#include "client/cli/video_reader.h"
#include "tests/support/environment.h"

namespace vmafd::bench {
namespace {

constexpr Format kTile = {{576, 324}};
constexpr int kPictures = 8;

std::vector<uint8_t> ReadTile(bool distorted) {
  if (test::SharedFolder().empty()) return test::MakeClip(kTile, 1, distorted ? 2 : 0).pictures[0];
  VideoReader reader = test::Must(VideoReader::Open(
      test::SharedFolder() + "/clips/src01_576x324_" + (distorted ? "dis.y4m" : "ref.y4m"), {}));
  CHECK_OK(reader.ReadHeader(kTile));
  std::vector<uint8_t> tile(kTile.frame_bytes());
  CHECK_OK(reader.Read(*test::Must(reader.Next()), tile));
  return tile;
}

void Paint(const std::vector<uint8_t>& tile, const Format& format, int pan,
           std::vector<uint8_t>& picture) {
  picture.resize(format.frame_bytes());
  size_t index = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Size size = format.plane_size(plane);
    const Size from = kTile.plane_size(plane);
    for (int y = 0; y < size.height; ++y) {
      const uint8_t* row = &tile[kTile.plane_offset(plane) + y % from.height * from.width];
      for (int x = 0; x < size.width; ++x) {
        test::SetSample(format, picture, index++,
                        row[(x + (pan >> format.shift_x(plane))) % size.width % from.width]
                            << (format.depth - 8));
      }
    }
  }
}

}  // namespace

test::Clip Textured(const Format& format, bool distorted) {
  const std::vector<uint8_t> tile = ReadTile(distorted);
  test::Clip clip{format, std::vector<std::vector<uint8_t>>(kPictures), kPictures};
  std::vector<std::jthread> threads(kPictures);
  for (int i = 0; i < kPictures; ++i)
    threads[i] = std::jthread([&, i] { Paint(tile, format, 2 * i, clip.pictures[i]); });
  threads.clear();
  return clip;
}

}  // namespace vmafd::bench
