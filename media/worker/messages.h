// What the daemon and a decoding worker say to each other. Both run the same program.
//
// The daemon sends an Order, and then Requests. The worker answers each, also the order, with any
// number of pictures and one outcome. A header's texts and bytes follow it.
#pragma once

#include <cstdint>

#include "media/decode/decoder.h"

namespace vmafd::worker {

// The worker's end of the socket.
inline constexpr int kSocket = 3;

// With an empty name, it asks for the names of the codecs as the outcome's text.
struct Order {
  uint64_t name_bytes;
  uint64_t configuration_bytes;
  uint32_t tag;
  int bits_per_sample;
  Format format;
  Planes planes;
  Decoder::Manner manner;
  int threads;
};

struct Request {
  bool is_end;
  bool key;
  bool has_time;
  int64_t time;
  int64_t number;
  uint64_t data_bytes;
  uint64_t configuration_bytes;
};

// The daemon trusts none of this, so it has plain integers alone.
struct Answer {
  int32_t is_picture;
  // Of an outcome.
  int32_t status_code;
  uint32_t text_bytes;
  // Of a picture. Its planes follow only if it has the order's format.
  int32_t width;
  int32_t height;
  int32_t depth;
  int32_t chroma;
  int32_t damaged;
  int64_t packet;
};

}  // namespace vmafd::worker
