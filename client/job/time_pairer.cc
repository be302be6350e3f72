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
    shown_ = {(*next_)->index, (*next_)->time, std::move(picture)};
    next_ = input_.Next();
  }
  // The last frame is shown as long as any other.
  if (next_.value_or(std::nullopt) || now < shown_.time.value_or(0) + 1 / *input_.frame_rate())
    return shown_;
  VMAFD_RETURN_IF_ERROR(next_.status());
  return std::nullopt;
}

}  // namespace vmafd
