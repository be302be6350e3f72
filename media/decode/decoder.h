// What every decoder is to its user, be it FFmpeg's, a worker process or the GPU's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/packet.h"

namespace vmafd {

struct NumberedPacket : Packet {
  // Counts an input's packets.
  int64_t number = 0;
  // The AVPacket, with its side data, if this process has read it from a container. Else null.
  std::shared_ptr<const void> origin;
  int64_t origin_bytes = 0;
};

// A picture in a decoder's memory, valid during one call of the sink.
struct DecodedPicture {
  // The number of the packet that it came from.
  int64_t packet = 0;
  // Its depth is 0 if no Format describes the samples.
  Format format;
  // A semi-planar picture has two. They may be null if they are not scored, or the format is wrong.
  std::array<const uint8_t*, 3> planes{};
  std::array<int, 3> strides{};
  bool on_device = false;
  // Deep samples are in the high bits, also if the picture is planar.
  bool high_aligned = false;
  bool damaged = false;
  // The AVFrame, if FFmpeg has decoded it in this process. Else null.
  const void* origin = nullptr;
};

// A failure stops the decoder, which is then of no more use.
using PictureSink = absl::FunctionRef<absl::Status(const DecodedPicture&)>;

// Not thread-safe.
class Decoder {
 public:
  // Decoders hide damage in ways that depend on their make and their threads. So a fast one gives
  // DATA_LOSS before any picture that damage may have reached, and only a careful one goes on: it
  // is FFmpeg's, on one thread. A fast one gives UNIMPLEMENTED for a stream that it cannot take.
  enum class Manner : uint8_t { kFast, kCareful };

  virtual ~Decoder() = default;

  // Takes the next packet, or null for the end. Gives the pictures that are due, in the order of
  // display.
  virtual absl::Status Decode(const NumberedPacket* packet, PictureSink sink) = 0;
};

// A software decoder for the engine, which knows no FFmpeg.
struct SoftwareDecoderOrder {
  Codec codec;
  // What the stream has promised, and the planes that are wanted of it.
  Format format;
  Planes planes = Planes::kAll;
  Decoder::Manner manner = Decoder::Manner::kFast;
  int threads = 1;

  // The most memory that it may take: the pictures that a stream may refer to, those of the
  // threads, and the decoder's tables for each.
  size_t memory_bytes() const {
    return (size_t{96} << 20) + (32 + 6 * threads) * format.frame_bytes();
  }
};

}  // namespace vmafd
