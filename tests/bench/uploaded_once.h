// Takes the link out of a benchmark whose slots keep their first frames.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/sources/frame_source.h"

namespace vmafd::bench {

// Uploads a session's first window of frames. Each later frame is the one that had its slot.
class UploadedOnce final : public SourceKind {
 public:
  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput&) const override {
    return SourceNeeds{.client_slot = true, .host_ring = true, .device_ring = true};
  }

  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory& memory) const override {
    return std::make_unique<Source>(input, memory);
  }

 private:
  class Source final : public FrameSource {
   public:
    Source(const SourceInput& input, const SourceMemory& memory) : input_(input), memory_(memory) {}

    uint8_t* place(int64_t frame) override { return memory_.host.at(frame); }

    absl::Status Stage(FrameSpan frames, Uploads& uploads,
                       std::span<DevicePicture> pictures) override {
      for (int64_t frame = frames.first; frame < frames.end(); ++frame) {
        uint8_t* const picture = memory_.device.at(frame % input_.window);
        if (frame < input_.window)
          uploads.Add(picture, place(frame), Aligned(input_.picture_bytes), memory_.device.ring);
        pictures[frame - frames.first] = picture;
      }
      return absl::OkStatus();
    }

   private:
    const SourceInput input_;
    const SourceMemory memory_;
  };
};

}  // namespace vmafd::bench
