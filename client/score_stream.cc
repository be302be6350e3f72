#include "client/score_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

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
    : on_scores_(std::move(on_scores)) {
  inputs_.push_back({request.reference});
  for (const Format& format : request.renditions) inputs_.push_back({format});
}

void ScoreStream::Attach(Acceptance acceptance, std::unique_ptr<Transport> transport) {
  const MutexLock lock(mutex_);
  acceptance_ = std::move(acceptance);
  ledger_.emplace(static_cast<int>(inputs_.size()), acceptance_.window);
  transport_ = std::move(transport);
}

void ScoreStream::OnProgress(std::span<const FrameScores> scores, int64_t window_end) {
  {
    const MutexLock lock(mutex_);
    if (!ledger_) return;
    ledger_->Retire(
        std::clamp(window_end - acceptance_.window, ledger_->retired(), ledger_->complete()));
    changed_.NotifyAll();
  }
  if (on_scores_) std::ranges::for_each(scores, std::cref(on_scores_));
}

void ScoreStream::OnOutcome(const absl::StatusOr<Summary>& outcome) {
  const MutexLock lock(mutex_);
  outcome_ = cancelled_.ok() ? outcome : cancelled_;
  changed_.NotifyAll();
}

absl::Status ScoreStream::Write(int input, int64_t frame, const Picture& picture) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Failure());
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, ledger_->Place(input, frame));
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
    if (!ledger_->all_ended()) {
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
    VMAFD_ASSIGN_OR_RETURN(const Placement placement, ledger_->Place(input, frame));
    if (placement == Placement::kNever) return std::nullopt;
    if (placement == Placement::kNow) break;
    changed_.Wait(mutex_);
  }
  const InputTerms& terms = acceptance_.inputs[input];
  return std::span(transport_->place(input, frame, terms.slot_offset), terms.frame_bytes);
}

absl::Status ScoreStream::Commit(int input, int64_t frame) {
  VMAFD_RETURN_IF_ERROR(Failure());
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
    if (absl::Status status = ledger_->End(input, *state.count); !status.ok()) {
      state.count.reset();
      return status;
    }
    state.ended = true;
    transport_->End(input, *state.count);
    changed_.NotifyAll();
    return true;
  }
  const int64_t frame = state.early.begin()->first;
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, ledger_->Place(input, frame));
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
