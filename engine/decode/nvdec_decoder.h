#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "media/decode/decoder.h"

namespace vmafd {

class NvdecPool;

struct NvdecOrder {
  std::string principal;
  Codec codec;
  // What the stream has promised. Anything else gives UNIMPLEMENTED, before memory is taken for it.
  Format format;
  // Whether each picture is due as soon as it can be shown. Else a few are decoded ahead.
  bool live = false;
  // Stream::handle() of the stream on which the sink reads the pictures.
  uintptr_t stream = 0;
  // Called before the decoder waits for anything but the decoding engines.
  std::function<void()> before_waiting;
  // See NvdecPool::Acquire.
  int64_t rank = 0;
};

// A fast decoder whose pictures lie on the device.
absl::StatusOr<std::unique_ptr<Decoder>> OpenNvdecDecoder(NvdecPool& pool, NvdecOrder order);

}  // namespace vmafd
