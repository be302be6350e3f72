// Writes a generated clip as Y4M to standard output.

#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>
#include <string_view>

#include "tests/support/clips.h"

int main(int argc, char** argv) {
  constexpr std::array<std::string_view, 4> kChromas = {"420", "422", "444", "400"};
  constexpr std::array<std::string_view, 5> kContents = {"scene", "noise", "extremes", "flat",
                                                         "banded"};
  vmafd::Format format;
  std::array<char, 16> chroma{};
  std::array<char, 16> content{};
  int frames = 0;
  int distortion = 0;
  const char* recipe = argc == 2 ? argv[1] : "";
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the format is validated below.
  const int fields = std::sscanf(recipe, "%5dx%5d:%3s:%2d:%15[a-z]:%6d:%2d", &format.size.width,
                                 &format.size.height, chroma.data(), &format.depth, content.data(),
                                 &frames, &distortion);
  const auto chroma_index = std::ranges::find(kChromas, chroma.data()) - kChromas.begin();
  const auto content_index = std::ranges::find(kContents, content.data()) - kContents.begin();
  if (fields != 7 || chroma_index == 4 || content_index == 5 || frames < 1 || distortion < 0 ||
      !Validate(format).ok()) {
    std::cerr << "usage: make_clip "
                 "WxH:420|422|444|400:DEPTH:scene|noise|extremes|flat|banded:FRAMES:DISTORTION\n";
    return 1;
  }
  format.chroma = static_cast<vmafd::Chroma>(chroma_index);
  WriteY4m(MakeClip(format, frames, distortion, static_cast<vmafd::test::Content>(content_index)),
           std::cout);
  return std::cout.flush() ? 0 : 1;
}
