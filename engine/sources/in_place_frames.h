// Frames that the CPU's kernels read where the client put them: in the session's ring, or in memory
// that the client lends. That saves a copy of each frame. The client could change a frame between
// its check and its kernels, so this is only for clients in the engine's own process.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/sources/frame_source.h"

namespace vmafd {

class InPlaceFrames final : public SourceKind {
 public:
  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput& input) const override {
    if (input.backend != Backend::kCpu)
      return absl::InvalidArgumentError("only the CPU back end can score frames in place");
    return SourceNeeds{.client_slot = true, .device_ring = true};
  }

  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput&,
                                                      const SourceMemory& memory) const override {
    return std::make_unique<Source>(memory.device);
  }

 private:
  class Source final : public FrameSource {
   public:
    explicit Source(RingShare ring) : ring_(ring), loans_(ring.slots) {}

    uint8_t* place(int64_t frame) override { return ring_.at(frame); }
    bool takes_loans() const override { return true; }
    void Lend(int64_t frame, const std::shared_ptr<const uint8_t>& picture) override {
      LoanOf(frame) = picture;
    }

    absl::Status Stage(FrameSpan frames, Uploads&, std::span<DevicePicture> pictures) override {
      for (int64_t frame = frames.first; frame < frames.end(); ++frame) {
        const uint8_t* lent = LoanOf(frame).get();
        pictures[frame - frames.first] = lent != nullptr ? lent : ring_.at(frame);
      }
      return absl::OkStatus();
    }

    void ReleaseBelow(int64_t frame) override {
      for (; released_ < frame; ++released_) LoanOf(released_).reset();
    }

   private:
    std::shared_ptr<const uint8_t>& LoanOf(int64_t frame) { return loans_[frame % ring_.slots]; }

    const RingShare ring_;
    // For each slot, the picture that stands in for it, or null.
    std::vector<std::shared_ptr<const uint8_t>> loans_;
    int64_t released_ = 0;
  };
};

}  // namespace vmafd
