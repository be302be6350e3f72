#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "base/packet.h"
#include "engine/device/device.h"
#include "media/decode/decoder.h"

namespace vmafd {

// Brings one input's decoded pictures into its session's ring, on a stream of its own. Not
// thread-safe.
class PictureWriter {
 public:
  struct Job {
    Coding coding;
    // After the crop.
    Format format;
    Planes planes;

    // It needs this much on the host, and as much on the device.
    size_t memory_bytes() const;
  };

  // The memory outlives the writer.
  static absl::StatusOr<std::unique_ptr<PictureWriter>> Create(Device& device, Job job,
                                                               uint8_t* host, uint8_t* on_device);

  const Stream& stream() const { return *stream_; }
  // Returns when the picture, which has the promised format, is at `to`. Fills in the note's digest
  // and thumbnail.
  absl::Status Write(const DecodedPicture& picture, uint8_t* to, PictureNote& note);

 private:
  PictureWriter(Job job, bool on_gpu, uint8_t* host, uint8_t* on_device)
      : job_(std::move(job)), on_gpu_(on_gpu), host_(host), on_device_(on_device) {}

  absl::Status Enqueue(DecodedPicture picture, uint8_t* to);

  const Job job_;
  const bool on_gpu_;
  uint8_t* const host_;
  uint8_t* const on_device_;
  std::unique_ptr<Event> written_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace vmafd
