// Frames that the client writes into a ring on the host, and that are copied to a ring on the
// device. Every back end can use it, and once a frame is copied no client can change it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/sources/frame_source.h"

namespace vmafd {

// A host slot is free again once its frame has been scored, which is after its upload. The device's
// ring is longer by the history, so the slot that a new frame takes has had its last reader too.
class UploadedFrames final : public SourceKind {
 public:
  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput&) const override {
    return SourceNeeds{.client_slot = true, .host_ring = true, .device_ring = true};
  }

  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory& memory) const override {
    // With its padding, a picture ends where the next begins, and the two make one copy.
    return std::make_unique<Source>(memory, Aligned(input.picture_bytes));
  }

 private:
  class Source final : public FrameSource {
   public:
    Source(const SourceMemory& memory, size_t bytes) : memory_(memory), bytes_(bytes) {}

    uint8_t* place(int64_t frame) override { return memory_.host.at(frame); }

    absl::Status Stage(FrameSpan frames, Uploads& uploads,
                       std::span<DevicePicture> pictures) override {
      for (int64_t frame = frames.first; frame < frames.end(); ++frame) {
        uploads.Add(memory_.device.at(frame), memory_.host.at(frame), bytes_, memory_.device.ring);
        pictures[frame - frames.first] = memory_.device.at(frame);
      }
      return absl::OkStatus();
    }

   private:
    const SourceMemory memory_;
    const size_t bytes_;
  };
};

}  // namespace vmafd
