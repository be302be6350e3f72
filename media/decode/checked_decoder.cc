#include "media/decode/checked_decoder.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

using Manner = Decoder::Manner;

constexpr size_t kLabelsKept = 4 * CheckedDecoder::kMostPacketsWithoutPicture;

}  // namespace

absl::Status CheckedDecoder::Decode(std::optional<NumberedPacket> packet, Sink sink) {
  ended_ = !packet;
  if (packet) {
    if (++packets_without_picture_ > kMostPacketsWithoutPicture) {
      return absl::DataLossError(
          absl::StrCat(kMostPacketsWithoutPicture, " packets in a row have given no picture"));
    }
    packet->number = count_++;
    labels_.push_back({packet->time, packet->key, packet->uses});
    kept_cost_ += packet->cost() + packet->origin_bytes;
    kept_.push_back(std::make_shared<NumberedPacket>(*std::move(packet)));
  }
  if (count_ == 0) return absl::OkStatus();
  // What comes before the first key frame is damaged by its nature.
  if (decoder_ == nullptr)
    VMAFD_RETURN_IF_ERROR(Restart(labels_[0].key ? Manner::kFast : Manner::kCareful, {}));
  VMAFD_RETURN_IF_ERROR(CatchUp(sink));
  while (kept_cost_ > most_kept_cost_) ForgetBelow(first_kept() + 1);
  while (labels_.size() > kept_.size() + kLabelsKept) labels_.pop_front();
  return absl::OkStatus();
}

absl::Status CheckedDecoder::CatchUp(Sink sink) {
  while (next_ < count_ + (ended_ ? 1 : 0)) {
    const std::shared_ptr<const NumberedPacket> packet =
        next_ < count_ ? kept_[next_ - first_kept()] : nullptr;
    ++next_;
    const absl::Status status = decoder_->Decode(
        packet.get(), [&](const DecodedPicture& picture) { return OnPicture(picture, sink); });
    VMAFD_RETURN_IF_ERROR(sink_failure_);
    if (std::exchange(careful_stretch_over_, false)) {
      VMAFD_RETURN_IF_ERROR(Restart(Manner::kFast, {}));
    } else if (manner_ == Manner::kFast && absl::IsDataLoss(status)) {
      VMAFD_RETURN_IF_ERROR(Restart(Manner::kCareful, status));
    } else if (manner_ == Manner::kFast && absl::IsUnimplemented(status)) {
      VMAFD_RETURN_IF_ERROR(Restart(Manner::kFast, status));
    } else {
      VMAFD_RETURN_IF_ERROR(status);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckedDecoder::OnPicture(const DecodedPicture& picture, Sink sink) {
  const int64_t first_label = count_ - std::ssize(labels_);
  if (picture.packet < first_label || picture.packet >= std::min(next_, count_))
    return sink_failure_ = absl::DataLossError("a picture belongs to no recent packet");
  const Label label = labels_[picture.packet - first_label];
  if (label.key && picture.packet > stretch_) {
    stretch_ = picture.packet;
    delivered_ = decoded_ = 0;
    awaits_key_ = false;
    ForgetBelow(stretch_);
    if (manner_ == Manner::kCareful && stretch_ >= first_kept()) {
      careful_stretch_over_ = true;
      return absl::AbortedError("the stretch is over");
    }
  }
  awaits_key_ &= picture.packet != stretch_;
  if (awaits_key_) return absl::OkStatus();
  // Decoders differ on the pictures that a stream's first key frame leaves without references.
  if (picture.on_device && stretch_ == 0 && delivered_ == 0 && picture.packet != 0) {
    return label.uses == 0 ? absl::OkStatus()
                           : absl::DataLossError("a picture precedes the first key frame");
  }
  if (decoded_++ < delivered_) return absl::OkStatus();
  if (delivered_++ == 0) began_with_key_ = picture.packet == stretch_;
  packets_without_picture_ = 0;
  return sink_failure_ = sink(picture, label);
}

absl::Status CheckedDecoder::Restart(Manner manner, const absl::Status& cause) {
  if (stretch_ < first_kept()) {
    return absl::DataLossError(
        absl::StrCat(cause.message(), ", and its key frame lies too far back to decode it again"));
  }
  decoder_.reset();
  VMAFD_ASSIGN_OR_RETURN(decoder_,
                         make_(manner, absl::IsUnimplemented(cause) ? cause : absl::OkStatus()));
  manner_ = manner;
  next_ = stretch_;
  decoded_ = 0;
  // Only the stream's first stretch may begin with pictures that are shown before its key frame.
  awaits_key_ = stretch_ > 0 || (delivered_ > 0 && began_with_key_);
  return absl::OkStatus();
}

void CheckedDecoder::ForgetBelow(int64_t number) {
  for (; first_kept() < number; kept_.pop_front())
    kept_cost_ -= kept_.front()->cost() + kept_.front()->origin_bytes;
}

}  // namespace vmafd
