// Turns a frame into a PNG image, for people to look at.
#pragma once

#include <string>

#include "client/job/result.h"

namespace vmafd {

// The image has 8-bit RGB. Its longer side is shrunk by a whole factor to at
// most `longest_side`. Without a tag, the matrix is BT.601 up to 576 lines and else BT.709.
std::string ToPng(const InputResult& input, const PictureBytes& frame, int longest_side);

}  // namespace vmafd
