// Finds what a stream asks of its decoder besides decoding, where FFmpeg's parsers do not tell.
#pragma once

#include <string_view>

#include "base/packet.h"

namespace vmafd {

struct BitstreamExtras {
  // AV1 has a flag for the sequence. H.264 and HEVC have a message.
  bool film_grain = false;
  // A message of H.264 or HEVC that turns or mirrors the picture.
  bool orientation = false;
};

// `packet` is the stream's first. Whatever is malformed counts as absent.
BitstreamExtras FindExtras(const Codec& codec, std::string_view packet);

}  // namespace vmafd
