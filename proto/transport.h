// Settings that make gRPC carry frames faster. Neither end depends on the other having them.
#pragma once

#include <malloc.h>

#include <array>
#include <utility>

#include "grpc/impl/channel_arg_names.h"

namespace vmafd {

// A fixed, wide HTTP/2 window and large frames and reads.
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
