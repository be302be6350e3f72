// Reads a compressed input through FFmpeg's libraries, either as packets or as decoded pictures.
// No frame is dropped or repeated.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "base/packet.h"
#include "media/container/origin.h"
#include "media/container/packet_index.h"
#include "media/description.h"

namespace vmafd {

// The const methods, but for faults(), are thread-safe. The others are not.
class CompressedReader {
 public:
  struct Picture {
    // Counts the file's frames.
    int64_t frame;
    std::optional<int64_t> time;
    // See PictureNote.
    bool damaged;
    ChangedTraits changed;
  };

  // If $VMAFD_FFMPEG_DIR is set, that folder's ffmpeg decodes, and this reads its raw frames.
  static absl::StatusOr<std::unique_ptr<CompressedReader>> Open(Origin origin,
                                                                const ReadOptions& options);
  virtual ~CompressedReader() = default;

  virtual const VideoDescription& description() const = 0;
  virtual const Codec& codec() const = 0;
  // Why no other decoder can be given its packets, or empty.
  virtual std::string why_only_here() const = 0;
  // A frame's seconds from the first, by its packet's time or else by the frame rate.
  virtual std::optional<double> SecondsOf(int64_t frame, std::optional<int64_t> time) const = 0;
  virtual ContainerFaults faults() const = 0;

  // Whether the input lies in regular files, which the next two need.
  virtual bool can_reopen() const = 0;
  // Another reader, at the file's start.
  virtual std::unique_ptr<CompressedReader> Reopen(std::stop_token stop) const = 0;
  // Goes through the file's packets, as far as that many frames need, or with 0 to the end. Null
  // if their labels cannot be trusted.
  virtual std::shared_ptr<const PacketIndex> MakeIndex(int64_t enough_frames) const = 0;

  // Before anything is read: has reading start at the key frame before `frame`. From then on,
  // whatever contradicts the index gives IndexIsUntrue().
  virtual void Follow(std::shared_ptr<const PacketIndex> index, int64_t frame) = 0;
  // Before anything is read: how many threads may decode.
  virtual void set_threads(int threads) = 0;

  // Gives nothing at the end.
  virtual absl::StatusOr<std::optional<Packet>> NextPacket() = 0;
  // What the headers of the packets so far say of a frame of the file.
  virtual ChangedTraits ChangeAt(int64_t frame) const = 0;
  // Once it has given nothing: DataLoss if the input is cut short there.
  virtual absl::Status end() const = 0;

  // Gives nothing at a true end. Fails at a cut.
  virtual absl::StatusOr<std::optional<Picture>> NextPicture() = 0;
  // Fills `out` with the first planes of that picture, in its own format. Call it at most once for
  // each.
  virtual absl::Status ReadPicture(std::span<uint8_t> out) = 0;
};

}  // namespace vmafd
