#include "client/score_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

// A decoder holds back no more pictures than this, for their order and in its threads.
constexpr int kMostHeldBack = 32;

int StoredPlanes(const Format& format, Planes planes) {
  return std::min(format.plane_count(planes), format.layout == Layout::kSemiPlanar ? 2 : 3);
}

void CopyPlanes(const Picture& picture, const Format& format, Planes planes, uint8_t* out) {
  for (int plane = 0; plane < StoredPlanes(format, planes); ++plane) {
    const Size size = format.plane_size(plane);
    const bool paired = plane > 0 && format.layout == Layout::kSemiPlanar;
    ptrdiff_t row_bytes = ptrdiff_t{size.width} * format.sample_bytes() * (paired ? 2 : 1);
    int rows = size.height;
    if (picture.strides[plane] == 0 || picture.strides[plane] == row_bytes)
      row_bytes *= std::exchange(rows, 1);
    const auto* in = static_cast<const uint8_t*>(picture.planes[plane]);
    for (int row = 0; row < rows; ++row, out += row_bytes) {
      std::memcpy(out, in + row * picture.strides[plane], row_bytes);
    }
  }
}

}  // namespace

ScoreStream::ScoreStream(const Request& request, ScoreCallback on_scores)
    : on_scores_(std::move(on_scores)), hashed_frames_(std::ssize(request.reference_hashes)) {
  inputs_.push_back({request.reference});
  for (const Format& format : request.renditions) inputs_.push_back({format});
  for (const Coding& coding : request.codings) {
    if (coding.input < 0 || coding.input >= std::ssize(inputs_)) continue;
    Input& input = inputs_[coding.input];
    input.packets = {.most_cost = MaxPacketCost(coding.DecodedFormat(input.format)),
                     .frames_promised = -coding.skip_count};
  }
}

void ScoreStream::Attach(Acceptance acceptance, std::unique_ptr<Transport> transport) {
  const MutexLock lock(mutex_);
  acceptance_ = std::move(acceptance);
  ledger_.emplace(static_cast<int>(inputs_.size()), acceptance_.window);
  for (const DecoderTerms& decoder : acceptance_.decoders)
    inputs_[decoder.input].packets->credit_end = decoder.credit;
  if (IsKept(0)) inputs_[0].packets = {.most_cost = INT64_MAX, .decoded_count = hashed_frames_};
  CommitDecodedFrames();
  transport_ = std::move(transport);
}

void ScoreStream::OnProgress(std::span<const FrameScores> scores, int64_t window_end) {
  {
    const MutexLock lock(mutex_);
    if (!ledger_) return;
    while (ledger_->retired() < std::min(window_end - acceptance_.window, ledger_->complete())) {
      ledger_->Retire(std::min(window_end - acceptance_.window, ledger_->complete()));
      CommitDecodedFrames();
    }
    changed_.NotifyAll();
  }
  if (on_scores_) std::ranges::for_each(scores, std::cref(on_scores_));
}

void ScoreStream::OnDecoding(const DecodingProgress& progress) {
  std::shared_ptr<const DecodingCallback> on_decoding;
  {
    const MutexLock lock(mutex_);
    if (!ledger_ || progress.input < 0 || progress.input >= std::ssize(inputs_)) return;
    std::optional<PacketFlow>& flow = inputs_[progress.input].packets;
    if (!flow) return;
    const bool was_stuck = flow->sent_cost >= flow->credit_end;
    flow->credit_end = std::max(flow->credit_end, progress.credit_end);
    if (progress.frame_count) flow->decoded_count = progress.frame_count;
    CommitDecodedFrames();
    if (was_stuck || progress.frame_count) changed_.NotifyAll();
    on_decoding = on_decoding_;
  }
  if (on_decoding != nullptr) (*on_decoding)(progress);
}

void ScoreStream::CommitDecodedFrames() {
  for (int input = 0; input < std::ssize(inputs_); ++input) {
    std::optional<PacketFlow>& flow = inputs_[input].packets;
    if (!flow || flow->ended_in_ledger) continue;
    // Neither call can fail: the frames are new, and have slots.
    for (; flow->committed < ledger_->window_end(); ++flow->committed)
      ledger_->Commit(input, flow->committed).IgnoreError();
    flow->ended_in_ledger = flow->decoded_count && *flow->decoded_count <= flow->committed;
    if (flow->ended_in_ledger) ledger_->End(input, flow->committed).IgnoreError();
  }
}

absl::StatusOr<Placement> ScoreStream::Place(int input, int64_t frame) const {
  if (IsKept(input)) return Placement::kNever;
  if (input >= 0 && input < std::ssize(inputs_) && inputs_[input].packets)
    return Invalid(InputName(input), " has a coding, and so takes only packets");
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, ledger_->Place(input, frame));
  const auto needs_more_packets = [&](const Input& other) {
    return other.packets && !other.ended && !other.packets->decoded_count &&
           other.packets->frames_promised - kMostHeldBack <= frame - acceptance_.window;
  };
  return placement == Placement::kSoon && std::ranges::any_of(inputs_, needs_more_packets)
             ? Placement::kAfterOthers
             : placement;
}

void ScoreStream::set_on_decoding(DecodingCallback on_decoding) {
  const MutexLock lock(mutex_);
  on_decoding_ = on_decoding ? std::make_shared<DecodingCallback>(std::move(on_decoding)) : nullptr;
}

absl::Status ScoreStream::WritePacket(int input, Packet packet) {
  const MutexLock lock(mutex_);
  if (input < 0 || input >= std::ssize(inputs_) || !inputs_[input].packets)
    return Invalid("the request has no coding for input ", input);
  if (inputs_[input].count)
    return Invalid("a packet of ", InputName(input), " comes after its end");
  PacketFlow& flow = *inputs_[input].packets;
  if (packet.cost() > flow.most_cost) {
    return Invalid("a packet of ", InputName(input), " is larger than the limit of ",
                   flow.most_cost, " bytes");
  }
  while (true) {
    // The decoder may be waiting for them.
    VMAFD_RETURN_IF_ERROR(SendEarlyFrames());
    VMAFD_RETURN_IF_ERROR(Failure());
    if (flow.decoded_count || outcome_) return absl::OkStatus();
    if (flow.sent_cost < flow.credit_end) break;
    changed_.Wait(mutex_);
  }
  flow.sent_cost += packet.cost();
  flow.frames_promised += packet.uses;
  transport_->SendPacket(input, std::move(packet));
  return SendEarlyFrames();
}

void ScoreStream::ReportAlignment(const AlignmentNews& news) {
  const MutexLock lock(mutex_);
  if (acceptance_.is_monitored && !outcome_) transport_->SendAlignment(news);
}

void ScoreStream::OnOutcome(const absl::StatusOr<Summary>& outcome) {
  const MutexLock lock(mutex_);
  outcome_ = cancelled_.ok() ? outcome : cancelled_;
  changed_.NotifyAll();
}

absl::Status ScoreStream::Write(int input, int64_t frame, const Picture& picture) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Failure());
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, Place(input, frame));
  Input& state = inputs_[input];
  const InputTerms& terms = acceptance_.inputs[input];
  const auto refuse = [&](const auto&... why) {
    return Invalid("frame ", frame, " of ", InputName(input), why...);
  };
  if (state.count) return refuse(" comes after that input was ended");
  if (state.early.contains(frame)) return refuse(" was sent twice");
  for (int plane = 0; plane < StoredPlanes(state.format, terms.planes); ++plane) {
    if (picture.planes[plane] == nullptr) return refuse(" lacks plane ", PlaneName(plane));
  }
  if (placement == Placement::kAfterOthers) {
    if (frame >= ledger_->complete() + kReorderLimit) {
      return refuse(" is ", kReorderLimit, " or more frames ahead of frame ", ledger_->complete(),
                    ", which some input still lacks");
    }
    state.frames = std::max(state.frames, frame + 1);
    state.early[frame].resize(terms.frame_bytes);
    CopyPlanes(picture, state.format, terms.planes, state.early[frame].data());
    return absl::OkStatus();
  }
  VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot, AwaitSlot(input, frame));
  if (slot) {
    const MutexUnlock unlock(mutex_);
    CopyPlanes(picture, state.format, terms.planes, slot->data());
  }
  VMAFD_RETURN_IF_ERROR(Commit(input, frame));
  return SendEarlyFrames();
}

absl::StatusOr<std::optional<std::span<uint8_t>>> ScoreStream::Borrow(int input, int64_t frame) {
  const MutexLock lock(mutex_);
  return AwaitSlot(input, frame);
}

absl::Status ScoreStream::Submit(int input, int64_t frame) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Failure());
  VMAFD_RETURN_IF_ERROR(Place(input, frame).status());
  VMAFD_RETURN_IF_ERROR(Commit(input, frame));
  return SendEarlyFrames();
}

absl::Status ScoreStream::Lend(int input, int64_t frame,
                               const std::shared_ptr<const uint8_t>& picture) {
  const MutexLock lock(mutex_);
  VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot, AwaitSlot(input, frame));
  if (slot && !slot->empty()) {
    if (picture == nullptr)
      return Invalid("frame ", frame, " of ", InputName(input), " has no picture");
    if (takes_loans() &&
        reinterpret_cast<uintptr_t>(picture.get()) % inputs_[input].format.sample_bytes() == 0) {
      transport_->Lend(input, frame, picture);
    } else {
      const MutexUnlock unlock(mutex_);
      std::memcpy(slot->data(), picture.get(), slot->size());
    }
  }
  VMAFD_RETURN_IF_ERROR(Commit(input, frame));
  return SendEarlyFrames();
}

absl::Status ScoreStream::End(int input, int64_t frame_count) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Failure());
  if (input < 0 || input >= std::ssize(inputs_)) return ledger_->End(input, frame_count);
  if (inputs_[input].count) return Invalid(InputName(input), " was ended twice");
  inputs_[input].count = frame_count;
  return SendEarlyFrames();
}

absl::StatusOr<Summary> ScoreStream::Finish() {
  absl::Status status;
  {
    const MutexLock lock(mutex_);
    for (Input& input : inputs_) input.count = input.count.value_or(input.frames);
    status = SendEarlyFrames();
    if (!std::ranges::all_of(inputs_, &Input::ended)) {
      status.Update(Invalid("some input lacks frame ", ledger_->complete(), " but has later ones"));
    }
  }
  if (!status.ok()) Cancel(status);
  return Wait();
}

absl::StatusOr<Summary> ScoreStream::Wait() {
  const MutexLock lock(mutex_);
  while (!outcome_) changed_.Wait(mutex_);
  return *outcome_;
}

void ScoreStream::Cancel(const absl::Status& cause) {
  const MutexLock lock(mutex_);
  if (outcome_ || !cancelled_.ok()) return;
  cancelled_ = cause.ok() ? absl::CancelledError("cancelled") : cause;
  transport_->Cancel(cancelled_);
  changed_.NotifyAll();
}

absl::Status ScoreStream::Failure() const { return outcome_ ? outcome_->status() : cancelled_; }

absl::StatusOr<std::optional<std::span<uint8_t>>> ScoreStream::AwaitSlot(int input, int64_t frame) {
  while (true) {
    VMAFD_RETURN_IF_ERROR(Failure());
    VMAFD_ASSIGN_OR_RETURN(const Placement placement, Place(input, frame));
    if (placement == Placement::kNever) return std::nullopt;
    if (placement == Placement::kNow) break;
    changed_.Wait(mutex_);
  }
  const InputTerms& terms = acceptance_.inputs[input];
  return std::span(transport_->place(input, frame, terms.slot_offset), terms.frame_bytes);
}

absl::Status ScoreStream::Commit(int input, int64_t frame) {
  VMAFD_RETURN_IF_ERROR(Failure());
  if (IsKept(input)) return absl::OkStatus();
  VMAFD_RETURN_IF_ERROR(ledger_->Commit(input, frame));
  inputs_[input].frames = std::max(inputs_[input].frames, frame + 1);
  if (frame < ledger_->needed(input)) transport_->Submit(input, frame);
  return absl::OkStatus();
}

absl::Status ScoreStream::SendEarlyFrames() {
  for (bool progress = true; std::exchange(progress, false);) {
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      VMAFD_ASSIGN_OR_RETURN(const bool sent, SendEarlyFrame(input));
      progress |= sent;
    }
  }
  return absl::OkStatus();
}

// Sends the input's next early frame, or else its end, if that can be done now.
absl::StatusOr<bool> ScoreStream::SendEarlyFrame(int input) {
  Input& state = inputs_[input];
  if (state.early.empty()) {
    if (!state.count || state.ended) return false;
    if (state.packets) {
      state.count = 0;
    } else if (absl::Status status = ledger_->End(input, *state.count); !status.ok()) {
      state.count.reset();
      return status;
    }
    state.ended = true;
    transport_->End(input, *state.count);
    changed_.NotifyAll();
    return true;
  }
  const int64_t frame = state.early.begin()->first;
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, Place(input, frame));
  if (placement == Placement::kAfterOthers) return false;
  if (placement == Placement::kSoon) {
    // Another thread may send the frame meanwhile, so the caller looks again.
    VMAFD_RETURN_IF_ERROR(Failure());
    changed_.Wait(mutex_);
    return true;
  }
  VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot, AwaitSlot(input, frame));
  if (slot) std::ranges::copy(state.early.begin()->second, slot->begin());
  state.early.erase(frame);
  VMAFD_RETURN_IF_ERROR(Commit(input, frame));
  return true;
}

}  // namespace vmafd
