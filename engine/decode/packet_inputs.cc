#include "engine/decode/packet_inputs.h"

#include <algorithm>
#include <utility>

#include "base/frame_ledger.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {

absl::StatusOr<PacketInputs> PacketInputs::For(const Request& request, Decoders* decoders,
                                               const DecodingListener& listener,
                                               SessionOptions& options) {
  PacketInputs made;
  if (request.codings.empty()) return made;
  VMAFD_RETURN_IF_ERROR(Validate(request));
  if (decoders == nullptr) return absl::FailedPreconditionError("this daemon takes no packets");
  const int64_t rank = decoders->NextRank(request.live_frame_rate > 0);
  options.sources.resize(1 + request.renditions.size());
  for (const Coding& coding : request.codings) {
    const int input = coding.input;
    // The hardware needs software behind it, for what is damaged.
    if (std::ranges::count(decoders->options().software_codecs, coding.codec.name) == 0) {
      return absl::FailedPreconditionError(
          absl::StrCat(InputName(input), ": there is no decoder for ", Quoted(coding.codec.name)));
    }
    const Format decoded =
        coding.DecodedFormat(input == 0 ? request.reference : request.renditions[input - 1]);
    const std::string reason = decoders->WhyNotHardware(coding.codec.name, decoded);
    const auto queue = std::make_shared<PacketQueue>();
    made.inputs_[input] = {queue, MaxPacketCost(decoded)};
    made.terms_.push_back({input, reason.empty(), reason, PacketQueue::kCredit});
    options.sources[input] = std::make_shared<DecodedFrames>(
        *decoders,
        DecodedFrames::Order{coding, reason.empty(), options.principal, request.live_frame_rate > 0,
                             request.first_frame, queue, listener, rank});
  }
  return made;
}

absl::Status PacketInputs::CheckCost(int input, int64_t cost) const {
  if (!has(input)) return Invalid("the opening has no coding for input ", input);
  const int64_t most = inputs_.at(input).most_cost;
  if (cost <= most) return absl::OkStatus();
  return Invalid("a packet of ", InputName(input), " is larger than the limit of ", most, " bytes");
}

absl::Status PacketInputs::Add(int input, Packet packet) const {
  VMAFD_RETURN_IF_ERROR(CheckCost(input, packet.cost()));
  if (packet.uses < 0 || packet.uses > kMaxPacketUses)
    return Invalid("a packet's uses must be from 0 to ", kMaxPacketUses, ", not ", packet.uses);
  return Within(InputName(input), inputs_.at(input).queue->Add(std::move(packet)));
}

absl::Status PacketInputs::End(int input) const {
  VMAFD_RETURN_IF_ERROR(CheckCost(input, 0));
  return Within(InputName(input), inputs_.at(input).queue->End());
}

void PacketInputs::SetPaused(bool paused) const {
  for (const auto& [number, input] : inputs_) input.queue->SetPaused(paused);
}

}  // namespace vmafd
