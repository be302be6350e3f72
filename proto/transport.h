// What both ends of a gRPC connection share beside the messages.
#pragma once

#include <malloc.h>

#include <array>
#include <utility>

#include "grpc/impl/channel_arg_names.h"

namespace vmafd {

// The names of the headers and trailers that vmafd.proto describes.
inline constexpr char kAuthorizationHeader[] = "authorization";
inline constexpr char kRetryTrailer[] = "retry-after-ms";
inline constexpr char kLastScoredTrailer[] = "last-scored-frames";

// Pings a silent peer that often, and gives it as long again to answer.
inline std::array<std::pair<const char*, int>, 4> Keepalive(int milliseconds) {
  return {{{GRPC_ARG_KEEPALIVE_TIME_MS, milliseconds},
           {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, milliseconds},
           {"grpc.http2.ping_timeout_ms", milliseconds},
           {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0}}};
}

// A fixed, wide HTTP/2 window and large frames and reads. Neither end needs the other to have them.
inline constexpr std::array<std::pair<const char*, int>, 7> kChannelTuning = {{
    {GRPC_ARG_HTTP2_BDP_PROBE, 0},
    {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20},
    {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, (1 << 24) - 1},
    {GRPC_ARG_HTTP2_WRITE_BUFFER_SIZE, 4 << 20},
    {GRPC_ARG_TCP_READ_CHUNK_SIZE, 1 << 20},
    {GRPC_ARG_TCP_MIN_READ_CHUNK_SIZE, 256 << 10},
    {GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, 4 << 20},
}};

// Keeps glibc from handing gRPC's freed buffers back to the kernel, which would fault every page
// in again. It applies to the whole process, so it is for `main` to call.
inline void KeepFreedMemory() {
  // Each further arena would grow on its own, whenever a burst lands on one of its threads.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
}

}  // namespace vmafd
