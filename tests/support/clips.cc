#include "tests/support/clips.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <thread>

namespace vmafd::test {
namespace {

constexpr int kCycle = 7;

int Random16(uint32_t x, uint32_t y, uint32_t salt) {
  uint32_t bits = x * 0x9e3779b1u ^ y * 0x85ebca77u ^ (salt + 1) * 0xc2b2ae3du;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
  return static_cast<int>((bits ^ bits >> 13) * 0x297a2d39u >> 16);
}

int Patch(int x, int y, int plane) { return Random16(x / 24, y / 20, plane); }

int Scene(int x, int y, int plane) {
  const int patch = Patch(x, y, plane);
  const int grain = patch / 4 % 3;
  const int roughness = std::array{0, 4, 16, 48}[patch % 4];
  return 16000 + 40 * std::abs((3 * x + 2 * y) % 1600 - 800) +
         (Random16(x >> grain, y >> grain, plane + 3) - 32768) * roughness / 128;
}

// In 16 bits.
int Sample(Content content, int x, int y, int plane, int frame, int distortion) {
  const int noise = Random16(x, y, (distortion * kCycle + frame) * 3 + plane + 6);
  if (content == Content::kNoise) return noise;
  if (content == Content::kFlat) return distortion == 0 ? 65535 : 0;
  if (content == Content::kExtremes) {
    const int block = (x / 40 + y / 24) % 4;
    const bool inverted = distortion > 0 && (y / 16 % 3 == 0 || noise < 2000);
    return ((((x + frame) >> block) + (y >> block)) % 2 == 0) != inverted ? 65535 : 0;
  }
  x += frame * (frame + 3) / 2;
  if (content == Content::kBanded && plane == 0 && Patch(x, y, plane) % 8 != 0) {
    const int ramp =
        5000 + 9 * x + 5 * y + x * y / 16 + (y / 64 % 3 == 2 ? 45000 : 0) + noise / 4096;
    const int step = 64 * (1 + distortion);
    return std::min(ramp / step * step, 65535);
  }
  const int sharp = Scene(x, y, plane);
  if (distortion == 0) return sharp;
  const int blur = (Scene(x + 1, y, plane) + Scene(x, y + 1, plane)) / 2 - sharp;
  const int sign = Patch(x, y, plane) / 16 % 4 == 0 ? -1 : 1;
  return std::clamp(
      sharp + sign * blur * distortion / (distortion + 3) + (noise - 32768) * distortion / 96, 0,
      65535);
}

std::vector<uint8_t> MakePicture(const Format& format, Content content, int frame, int distortion) {
  std::vector<uint8_t> picture(format.frame_bytes());
  size_t index = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Size size = format.plane_size(plane);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        SetSample(format, picture, index++,
                  Sample(content, x, y, plane, frame, distortion) >> (16 - format.depth));
      }
    }
  }
  return picture;
}

}  // namespace

int SampleAt(const Format& format, std::span<const uint8_t> frame, size_t index) {
  return format.depth == 8 ? frame[index] : frame[2 * index] | frame[2 * index + 1] << 8;
}

void SetSample(const Format& format, std::span<uint8_t> frame, size_t index, int value) {
  frame[index * format.sample_bytes()] = value;
  if (format.depth > 8) frame[2 * index + 1] = value >> 8;
}

Clip MakeClip(const Format& format, int64_t frames, int distortion, Content content) {
  Clip clip{format, std::vector<std::vector<uint8_t>>(std::min<int64_t>(frames, kCycle)), frames};
  std::vector<std::jthread> threads(clip.pictures.size());
  for (int i = 0; i < std::ssize(threads); ++i) {
    threads[i] =
        std::jthread([&, i] { clip.pictures[i] = MakePicture(format, content, i, distortion); });
  }
  threads.clear();
  return clip;
}

std::vector<Clip> MakePair(const Format& format, int64_t frames, Content content) {
  return {MakeClip(format, frames, 0, content), MakeClip(format, frames, 2, content)};
}

Clip Negative(Clip clip) {
  for (std::vector<uint8_t>& picture : clip.pictures) {
    for (uint8_t& byte : picture) byte = ~byte;
  }
  return clip;
}

Clip ToSemiPlanar(const Clip& clip) {
  const Format& format = clip.format;
  const size_t luma = format.size.area();
  const size_t chroma = format.plane_size(1).area();
  const int padding = format.depth > 8 ? 16 - format.depth : 0;
  Clip paired = clip;
  paired.format.layout = Layout::kSemiPlanar;
  for (size_t picture = 0; picture < clip.pictures.size(); ++picture) {
    for (size_t i = 0; i < luma + 2 * chroma; ++i) {
      const size_t from = i < luma ? i : luma + (i - luma) % 2 * chroma + (i - luma) / 2;
      // The bits below a sample are to be ignored.
      const int junk = static_cast<int>(i) & ((1 << padding) - 1);
      SetSample(format, paired.pictures[picture], i,
                SampleAt(format, clip.pictures[picture], from) << padding | junk);
    }
  }
  return paired;
}

void WriteY4m(const Clip& clip, std::ostream& out) {
  const Format& format = clip.format;
  out << "YUV4MPEG2 W" << format.size.width << " H" << format.size.height << " F30:1 Ip A1:1 C"
      << std::array{"420", "422", "444", "mono"}[static_cast<int>(format.chroma)];
  if (format.depth > 8) out << (format.chroma == Chroma::kMono ? "" : "p") << format.depth;
  out << '\n';
  for (int64_t i = 0; i < clip.frames; ++i) {
    (out << "FRAME\n")
        .write(reinterpret_cast<const char*>(clip.frame(i).data()), std::ssize(clip.frame(i)));
  }
}

std::string ToY4m(const Clip& clip) {
  std::ostringstream out;
  WriteY4m(clip, out);
  return std::move(out).str();
}

std::string ToRaw(const Clip& clip) {
  std::string bytes;
  for (int64_t i = 0; i < clip.frames; ++i)
    bytes.append(clip.frame(i).begin(), clip.frame(i).end());
  return bytes;
}

}  // namespace vmafd::test
