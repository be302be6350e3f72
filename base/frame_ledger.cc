#include "base/frame_ledger.h"

#include <algorithm>

#include "base/limits.h"
#include "base/status.h"

namespace vmafd {

std::string InputName(int input) {
  return input == 0 ? "the reference" : absl::StrCat("distorted input ", input);
}

FrameLedger::FrameLedger(int inputs, int window)
    : window_(window), inputs_(inputs, {.committed = std::vector<int64_t>(window, -1)}) {}

absl::Status FrameLedger::CheckInput(int input) const {
  if (input >= 0 && input < std::ssize(inputs_)) return absl::OkStatus();
  return Invalid("there is no input ", input, "; the session has inputs 0 to ", inputs_.size() - 1);
}

absl::StatusOr<Placement> FrameLedger::Place(int input, int64_t frame) const {
  VMAFD_RETURN_IF_ERROR(CheckInput(input));
  const Input& state = inputs_[input];
  const auto refuse = [&](std::string_view why) {
    return Invalid("frame ", frame, " of ", InputName(input), why);
  };
  if (frame < 0 || frame > kMaxFrameIndex) return refuse(" is out of range");
  if (frame >= state.count) return refuse(" lies after that input's end");
  if (frame < state.leading || state.committed[frame % window_] == frame) {
    return refuse(" was sent twice");
  }
  if (frame >= needed(input)) return Placement::kNever;
  if (frame < window_end()) return Placement::kNow;
  return frame < complete_ + window_ ? Placement::kSoon : Placement::kAfterOthers;
}

absl::Status FrameLedger::Commit(int input, int64_t frame) {
  VMAFD_ASSIGN_OR_RETURN(const Placement placement, Place(input, frame));
  if (placement == Placement::kNever) return absl::OkStatus();
  if (placement != Placement::kNow) {
    return Invalid("frame ", frame, " of ", InputName(input),
                   " has no slot yet: the window ends before frame ", window_end());
  }
  Input& state = inputs_[input];
  state.committed[frame % window_] = frame;
  while (state.committed[state.leading % window_] == state.leading) ++state.leading;
  Advance();
  return absl::OkStatus();
}

absl::Status FrameLedger::End(int input, int64_t count) {
  VMAFD_RETURN_IF_ERROR(CheckInput(input));
  Input& state = inputs_[input];
  if (state.count != kUnknown) return Invalid(InputName(input), " was ended twice");
  const auto refuse = [&](const auto&... why) {
    return Invalid(InputName(input), " is said to have ", count, " frames, but ", why...);
  };
  const int64_t last = std::ranges::max(state.committed);
  if (count < 0 || count > kMaxFrameIndex) return refuse("that is out of range");
  if (count == 0) return Invalid(InputName(input), " has no frames");
  if (last >= count) return refuse("frame ", last, " was sent");
  if (state.leading < std::min(count, needed(input))) {
    return refuse("frame ", state.leading, " is missing or incomplete");
  }
  state.count = count;
  Advance();
  return absl::OkStatus();
}

int64_t FrameLedger::needed(int input) const {
  int64_t paired = inputs_[input].count;
  if (input == 0) {
    paired = std::ranges::max_element(inputs_.begin() + 1, inputs_.end(), {}, &Input::count)->count;
  }
  return std::min(inputs_[0].count, paired);
}

uint32_t FrameLedger::renditions_at(int64_t frame) const {
  uint32_t renditions = 0;
  for (size_t input = 1; input < inputs_.size(); ++input) {
    if (frame < inputs_[input].count) renditions |= 1u << (input - 1);
  }
  return renditions;
}

bool FrameLedger::all_ended() const {
  return std::ranges::none_of(inputs_, [](const Input& input) { return input.count == kUnknown; });
}

void FrameLedger::Advance() {
  complete_ = needed(0);
  for (const Input& input : inputs_) {
    if (input.count == kUnknown) complete_ = std::min(complete_, input.leading);
  }
}

}  // namespace vmafd
