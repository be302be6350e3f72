#pragma once

#include <string>

#include "client/cli/input/input.h"

namespace vmafd {

// A frame of the input as an 8-bit RGB image. Its longer side is shrunk by a whole factor to at
// most `longest_side`. Without a tag, the matrix is BT.601 up to 576 lines and else BT.709.
std::string ToPng(const Input& input, const Bytes& frame, int longest_side);

}  // namespace vmafd
