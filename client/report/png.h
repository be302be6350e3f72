// Turns a frame or a map into a PNG image, for people to look at.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "client/job/result.h"

namespace vmafd {

// The image has 8-bit RGB. Its longer side is shrunk by a whole factor to at
// most `longest_side`. Without a tag, the matrix is BT.601 up to 576 lines and else BT.709.
std::string ToPng(const InputResult& input, const PictureBytes& frame, int longest_side);

// The colours of a map's levels, at even steps from 0 to 255.
inline constexpr std::array<std::array<uint8_t, 3>, 5> kMapColours = {
    {{0, 0, 0}, {40, 40, 200}, {220, 30, 110}, {255, 160, 0}, {255, 255, 255}}};

// Where it is shrunk, a pixel has the highest level of those that it stands for. The image's text
// gives the scale.
std::string ToPng(const MapPicture& map, int longest_side);

}  // namespace vmafd
