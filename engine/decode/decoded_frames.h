// The source of an input that comes as packets. A thread of its own decodes them into the session's
// ring on the device, and commits each frame.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "engine/decode/decoders.h"
#include "engine/decode/packet_queue.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// Calls come from each input's thread, with no lock held, until the session is destroyed. They must
// not wait for the session.
using DecodingListener = std::function<void(DecodingProgress)>;

// Serves one input of one session.
class DecodedFrames final : public SourceKind {
 public:
  struct Order {
    Coding coding;
    bool hardware;
    std::string principal;
    bool live;
    // The clip's index of the session's first frame, for messages.
    int64_t first_frame;
    std::shared_ptr<PacketQueue> packets;
    DecodingListener listener;
    // See NvdecPool::Acquire.
    int64_t rank;
  };

  DecodedFrames(Decoders& decoders, Order order) : decoders_(decoders), order_(std::move(order)) {}

  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput& input) const override;
  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory& memory) const override;

 private:
  Decoders& decoders_;
  const Order order_;
};

}  // namespace vmafd
