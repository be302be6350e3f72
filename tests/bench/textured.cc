#include "tests/bench/textured.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "media/video_reader.h"
#include "tests/support/environment.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

constexpr int kPictures = 8;

test::Clip ReadTile(Pair pair, bool distorted) {
  const bool banded = pair == Pair::kBanded;
  const Format format = {banded ? Size{1920, 1080} : Size{576, 324}};
  if (test::SharedFolder().empty())
    return test::MakeClip(format, 1, distorted ? 2 : 0,
                          banded ? test::Content::kBanded : test::Content::kScene);
  const test::TempFolder folder;
  std::string path =
      absl::StrCat(test::SharedFolder(), "/clips/", banded ? "dark_1080p_" : "src01_576x324_",
                   distorted ? "dis.y4m" : "ref.y4m");
  if (banded) {
    const test::Outcome unpacked = test::RunProgram(
        {"python3", "-c",
         "import lzma, sys; sys.stdout.buffer.write(lzma.open(sys.argv[1]).read())", path + ".xz"});
    CHECK_EQ(unpacked.status, 0) << unpacked.err;
    folder.Write("clip.y4m", unpacked.out);
    path = folder.Path("clip.y4m");
  }
  VideoReader reader = test::Must(VideoReader::Open(path, {}));
  CHECK_OK(reader.ReadHeader(format));
  CHECK(reader.format() == format) << path;
  test::Clip tile = {format, {std::vector<uint8_t>(format.frame_bytes())}, 1};
  CHECK_OK(reader.Read(*test::Must(reader.Next()), tile.pictures[0]));
  return tile;
}

void Paint(const test::Clip& tile, const Format& format, int pan, std::vector<uint8_t>& picture) {
  picture.resize(format.frame_bytes());
  size_t index = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Size size = format.plane_size(plane);
    const Size from = tile.format.plane_size(plane);
    for (int y = 0; y < size.height; ++y) {
      const uint8_t* row =
          &tile.pictures[0][tile.format.plane_offset(plane) + y % from.height * from.width];
      for (int x = 0; x < size.width; ++x) {
        test::SetSample(format, picture, index++,
                        row[(x + (pan >> format.shift_x(plane))) % size.width % from.width]
                            << (format.depth - 8));
      }
    }
  }
}

}  // namespace

test::Clip Panned(Pair pair, const Format& format, bool distorted) {
  const test::Clip tile = ReadTile(pair, distorted);
  test::Clip clip{format, std::vector<std::vector<uint8_t>>(kPictures), kPictures};
  std::vector<std::jthread> threads(kPictures);
  for (int i = 0; i < kPictures; ++i)
    threads[i] = std::jthread([&, i] { Paint(tile, format, 2 * i, clip.pictures[i]); });
  threads.clear();
  return clip;
}

}  // namespace vmafd::bench
