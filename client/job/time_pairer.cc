#include "client/job/time_pairer.h"

#include <utility>

#include "base/status.h"

namespace vmafd {

absl::StatusOr<std::optional<SourceFrame>> TimePairer::FrameShownAt(double reference_time) {
  if (!clock_difference_) {
    next_ = input_.Next();
    VMAFD_RETURN_IF_ERROR(next_.status());
    if (!*next_) return std::nullopt;
    clock_difference_ = (*next_)->time.value_or(0) - reference_time;
  }
  const double now = reference_time + *clock_difference_ + input_.time_slack;
  while (next_.value_or(std::nullopt) && (*next_)->time.value_or(0) <= now) {
    VMAFD_ASSIGN_OR_RETURN(PictureBytes picture, input_.ReadPicture(**next_));
    shown_ = {(*next_)->index, (*next_)->time, std::move(picture), (*next_)->damaged,
              (*next_)->changed};
    next_ = input_.Next();
  }
  // The last frame is shown as long as any other.
  if (next_.value_or(std::nullopt) || now < shown_.time.value_or(0) + 1 / *input_.frame_rate())
    return shown_;
  VMAFD_RETURN_IF_ERROR(next_.status());
  return std::nullopt;
}

std::optional<std::vector<int64_t>> PairAheadByTime(const Input& reference, const Input& input) {
  const int64_t length = reference.KnownLength().value_or(0);
  const int64_t first = input.FileFrame(0);
  if (length == 0 || input.index == nullptr || !input.thinning.keeps_all() ||
      first >= input.index->frames())
    return std::nullopt;
  const auto time_of = [](const Input& timed, int64_t frame) {
    return timed
        .TimeOf(frame,
                timed.index != nullptr ? std::optional(timed.index->time_of(frame)) : std::nullopt)
        .value_or(0);
  };
  const double clock_difference =
      time_of(input, first) - time_of(reference, reference.FileFrame(0));
  const int64_t last = input.index->frames() - 1;
  std::vector<int64_t> frames;
  for (int64_t shown = first; std::ssize(frames) < length; frames.push_back(shown)) {
    const double now = time_of(reference, reference.FileFrame(std::ssize(frames))) +
                       clock_difference + input.time_slack;
    while (shown < last && time_of(input, shown + 1) <= now) ++shown;
    if (shown == last && now >= time_of(input, last) + 1 / *input.frame_rate()) break;
  }
  return frames;
}

}  // namespace vmafd
