// Tells coded video from raw samples by its first bytes, for an input that the flags call raw.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace vmafd {

// Whether it starts as one of the common containers does. No picture starts so by chance.
bool IsContainer(std::string_view head);
// Whether it starts as a bitstream, a still picture or a manifest does, but as samples might too.
bool MayBeCoded(std::string_view head);

// Settles the doubt, given up to this many of the first bytes. It loads FFmpeg.
inline constexpr size_t kBytesThatSettleDoubt = 16384;
bool FfmpegRecognises(std::string head);

}  // namespace vmafd
