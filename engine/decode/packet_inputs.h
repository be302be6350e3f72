// The inputs of one session that come as packets.
//
//   VMAFD_ASSIGN_OR_RETURN(PacketInputs inputs, PacketInputs::For(request, decoders, listener,
//   options)); VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, engine.Open(request, sink,
//   options)); VMAFD_RETURN_IF_ERROR(inputs.Add(1, packet));
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/decode/decoded_frames.h"
#include "engine/engine.h"

namespace vmafd {

// Thread-safe, and no call blocks.
class PacketInputs {
 public:
  // Chooses each input's decoder, and enters its source in `options`, which has the principal.
  // `decoders` may be null if packets are turned off.
  static absl::StatusOr<PacketInputs> For(const Request& request, Decoders* decoders,
                                          const DecodingListener& listener,
                                          SessionOptions& options);

  const std::vector<DecoderTerms>& terms() const { return terms_; }
  bool has(int input) const { return inputs_.contains(input); }

  // Fails for an input that takes no packets, or if a packet of that cost would be too large.
  absl::Status CheckCost(int input, int64_t cost) const;
  absl::Status Add(int input, Packet packet) const;
  absl::Status End(int input) const;
  // For a client that leaves the pictures' notes unread.
  void SetPaused(bool paused) const;

 private:
  struct Input {
    std::shared_ptr<PacketQueue> queue;
    int64_t most_cost;
  };

  std::map<int, Input> inputs_;
  std::vector<DecoderTerms> terms_;
};

}  // namespace vmafd
