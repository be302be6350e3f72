// Gives the same pictures for a damaged stream, whichever fast decoder runs.
//
// A stretch runs from one key frame's picture to the next one's. Where the fast decoder meets
// damage, a new careful decoder goes through the stretch again from its key frame. A new fast one
// takes over at the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "media/decode/decoder.h"

namespace vmafd {

// Not thread-safe.
class CheckedDecoder {
 public:
  // A stream fails after this many packets in a row without a picture.
  static constexpr int kMostPacketsWithoutPicture = 1024;

  // What is remembered of a packet until its picture comes.
  struct Label {
    std::optional<int64_t> time;
    bool key = false;
    int uses = 1;
  };
  using Sink = absl::FunctionRef<absl::Status(const DecodedPicture&, const Label&)>;
  // `refusal` is OK, unless the last fast decoder has just given UNIMPLEMENTED. Another kind must
  // then take its place.
  using Factory = std::function<absl::StatusOr<std::unique_ptr<Decoder>>(
      Decoder::Manner manner, const absl::Status& refusal)>;

  // It keeps a stretch's packets up to `most_kept_cost`. Damage in a longer one gives DATA_LOSS.
  CheckedDecoder(Factory make, int64_t most_kept_cost)
      : make_(std::move(make)), most_kept_cost_(most_kept_cost) {}

  // As Decoder::Decode, with nothing for the end. It numbers the packets itself.
  absl::Status Decode(std::optional<NumberedPacket> packet, Sink sink);

 private:
  // Feeds the kept packets from `next_` on, and the end if that has come.
  absl::Status CatchUp(Sink sink);
  absl::Status OnPicture(const DecodedPicture& picture, Sink sink);
  // Has a new decoder start at the stretch's key frame.
  absl::Status Restart(Decoder::Manner manner, const absl::Status& cause);
  void ForgetBelow(int64_t number);
  int64_t first_kept() const { return count_ - std::ssize(kept_); }

  const Factory make_;
  const int64_t most_kept_cost_;
  std::unique_ptr<Decoder> decoder_;
  Decoder::Manner manner_ = Decoder::Manner::kFast;

  // How many packets have come, the latest of them, and the next one for the decoder.
  int64_t count_ = 0;
  std::deque<Label> labels_;
  std::deque<std::shared_ptr<const NumberedPacket>> kept_;
  int64_t kept_cost_ = 0;
  int64_t next_ = 0;
  bool ended_ = false;
  int packets_without_picture_ = 0;

  // The packet that starts the stretch, and the stretch's pictures that the sink has had.
  int64_t stretch_ = 0;
  int64_t delivered_ = 0;
  bool began_with_key_ = false;
  // Those that this decoder has given. It may first give some that are shown before the key frame.
  int64_t decoded_ = 0;
  bool awaits_key_ = false;
  // Why OnPicture has stopped the decoder.
  absl::Status sink_failure_;
  bool careful_stretch_over_ = false;
};

}  // namespace vmafd
