#include "client/report/png.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "client/job/pixels.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

std::string BigEndian(size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string Chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return BigEndian(data.size()) + body +
         BigEndian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

enum ColourType : char { kTrueColour = 2, kIndexed = 3 };

// `rows` are filtered, and have one pixel for each `step` of the size.
std::string Image(Size size, int step, ColourType type, const std::string& more_chunks,
                  const std::vector<uint8_t>& rows) {
  uLongf bytes = compressBound(rows.size());
  std::string packed(bytes, '\0');
  CHECK_EQ(compress2(reinterpret_cast<Bytef*>(packed.data()), &bytes, rows.data(), rows.size(),
                     /*level=*/3),
           Z_OK);
  packed.resize(bytes);
  const std::string header = BigEndian((size.width + step - 1) / step) +
                             BigEndian((size.height + step - 1) / step) +
                             std::string{8, type, 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + Chunk("IHDR", header) + more_chunks + Chunk("IDAT", packed) +
         Chunk("IEND", "");
}

std::string MapPalette() {
  std::string palette;
  for (int level = 0; level <= 255; ++level) {
    const double place = level / 255.0 * (kMapColours.size() - 1);
    const size_t below = std::min(static_cast<size_t>(place), kMapColours.size() - 2);
    for (int i = 0; i < 3; ++i) {
      palette += static_cast<char>(
          std::lround(std::lerp(kMapColours[below][i], kMapColours[below + 1][i], place - below)));
    }
  }
  return palette;
}

class RgbSampler {
 public:
  RgbSampler(const InputResult& input, const PictureBytes& frame)
      : format_(input.format), frame_(*frame), full_(input.colour.range == ColourRange::kFull) {
    const int matrix = input.colour.matrix;
    // The second is BT.2020 with constant luminance.
    if (matrix == kMatrixBt2020 || matrix == kMatrixBt2020 + 1) {
      red_ = 0.2627, blue_ = 0.0593;
    } else if (matrix == Colour::kUnspecified ? input.description.first.format.size.height <= 576
                                              : matrix != kMatrixBt709) {
      red_ = 0.299, blue_ = 0.114;
    }
  }

  // The mean of a square of pixels.
  std::array<uint8_t, 3> At(int left, int top, int side) const {
    std::array<double, 3> mean = {};
    const double unit = 1 << (format_.depth - 8);
    for (int plane = 0; plane < format_.plane_count(); ++plane) {
      for (int i = 0; i < side * side; ++i) {
        const int x = std::min(left + i % side, format_.size.width - 1) >> format_.shift_x(plane);
        const int y = std::min(top + i / side, format_.size.height - 1) >> format_.shift_y(plane);
        mean[plane] +=
            (SampleOf(format_, frame_, plane, x, y) / unit - (plane > 0 ? 128 : 0)) / (side * side);
      }
    }
    const double y = full_ ? mean[0] : (mean[0] - 16) * 255 / 219;
    const double gain = full_ ? 2 : 2 * 255.0 / 224;
    const double red = y + mean[2] * gain * (1 - red_);
    const double blue = y + mean[1] * gain * (1 - blue_);
    const auto level = [](double value) {
      return static_cast<uint8_t>(std::lround(std::clamp(value, 0.0, 255.0)));
    };
    return {level(red), level((y - red_ * red - blue_ * blue) / (1 - red_ - blue_)), level(blue)};
  }

 private:
  const Format& format_;
  const std::vector<uint8_t>& frame_;
  bool full_;
  // The shares of red and blue in luma.
  double red_ = 0.2126;
  double blue_ = 0.0722;
};

}  // namespace

std::string ToPng(const InputResult& input, const PictureBytes& frame, int longest_side) {
  const auto [width, height] = input.format.size;
  const int step = (std::max(width, height) + longest_side - 1) / longest_side;
  const RgbSampler sampler(input, frame);
  std::vector<uint8_t> rows;
  for (int y = 0; y < height; y += step) {
    // PNG's filter 1: each byte less the one of the pixel before.
    rows.push_back(1);
    std::array<uint8_t, 3> before = {};
    for (int x = 0; x < width; x += step) {
      const std::array<uint8_t, 3> pixel = sampler.At(x, y, step);
      for (int i = 0; i < 3; ++i) rows.push_back(pixel[i] - before[i]);
      before = pixel;
    }
  }
  return Image(input.format.size, step, kTrueColour, "", rows);
}

std::string ToPng(const MapPicture& map, int longest_side) {
  const auto [width, height] = map.size;
  const int step = (std::max(width, height) + longest_side - 1) / longest_side;
  // Each row starts with its filter, 0.
  const size_t pitch = 1 + (width + step - 1) / step;
  std::vector<uint8_t> rows(pitch * ((height + step - 1) / step));
  auto level = map.levels.begin();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      uint8_t& highest = rows[y / step * pitch + 1 + x / step];
      highest = std::max(highest, *level++);
    }
  }
  const std::string text = absl::StrCat("Description", std::string(1, '\0'), map.name, " is ",
                                        map.maximum, " * (index / 255)^2");
  return Image(map.size, step, kIndexed, Chunk("PLTE", MapPalette()) + Chunk("tEXt", text), rows);
}

}  // namespace vmafd
