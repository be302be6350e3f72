#include "server/chunk_assembler.h"

#include <algorithm>
#include <cstring>

#include "base/status.h"

namespace vmafd {
namespace {

// Rows of the tallest frame may come in any order, and a frame's bookkeeping stays small.
constexpr size_t kMostRanges = 1 << 15;

}  // namespace

ChunkAssembler::ChunkAssembler(Session& session, const Request& request)
    : session_(session),
      slots_(1 + request.renditions.size(), std::vector<Partial>(session.acceptance().window)) {
  whole_frame_bytes_.push_back(static_cast<int64_t>(request.reference.frame_bytes()));
  for (const Format& format : request.renditions) {
    whole_frame_bytes_.push_back(static_cast<int64_t>(format.frame_bytes()));
  }
}

absl::StatusOr<bool> ChunkAssembler::Add(int input, int64_t frame, int64_t offset,
                                         const absl::Cord& data) {
  if (input < 0 || input >= std::ssize(slots_)) return session_.Place(input, frame).status();
  const auto within = [&](const absl::Status& status) {
    return Within(absl::StrCat("frame ", frame, " of ", InputName(input)), status);
  };
  const Acceptance& acceptance = session_.acceptance();
  const InputTerms& terms = acceptance.inputs[input];
  const auto size = static_cast<int64_t>(data.size());
  const auto needed = static_cast<int64_t>(terms.frame_bytes);
  if (offset < 0 || offset > whole_frame_bytes_[input] - size) {
    return within(Invalid("a chunk of ", size, " bytes at offset ", offset,
                          " does not fit a frame of ", whole_frame_bytes_[input], " bytes"));
  }
  // Only an input of which nothing is needed has a use for a chunk without any needed byte.
  const int64_t end = std::min(offset + size, needed);
  if (offset >= end && (needed > 0 || offset > 0)) return true;

  VMAFD_ASSIGN_OR_RETURN(const Placement placement, session_.Place(input, frame));
  if (placement == Placement::kAfterOthers) {
    return within(Invalid("it lies more than the window of ", acceptance.window,
                          " frames ahead of one that has not been sent; send the inputs in step, "
                          "and end each as soon as it ends"));
  }
  if (placement != Placement::kNow) return placement == Placement::kNever;

  Partial& partial = slots_[input][frame % acceptance.window];
  if (partial.frame != frame) partial = {frame};
  VMAFD_RETURN_IF_ERROR(within(Cover(partial, offset, end)));
  uint8_t* out = session_.source(input).place(frame) + offset;
  size_t left = end - offset;
  for (const absl::string_view piece : data.Chunks()) {
    const size_t count = std::min(piece.size(), left);
    std::memcpy(out, piece.data(), count);
    out += count;
    left -= count;
  }
  if (partial.ranges.begin()->first == 0 && partial.ranges.begin()->second == needed) {
    VMAFD_RETURN_IF_ERROR(session_.Commit(input, frame));
  }
  return true;
}

absl::Status ChunkAssembler::End(int input, int64_t frame_count) {
  if (input >= 0 && input < std::ssize(slots_) && frame_count >= 0) {
    const int64_t last = std::ranges::max_element(slots_[input], {}, &Partial::frame)->frame;
    if (last >= frame_count) {
      return Invalid(InputName(input), " is said to have ", frame_count,
                     " frames, but bytes of frame ", last, " were sent");
    }
  }
  return session_.End(input, frame_count);
}

absl::Status ChunkAssembler::Cover(Partial& partial, int64_t begin, int64_t end) {
  auto& ranges = partial.ranges;
  auto after = ranges.upper_bound(begin);
  const auto before = after == ranges.begin() ? ranges.end() : std::prev(after);
  if ((after != ranges.end() && after->first < end) ||
      (before != ranges.end() && before->second > begin)) {
    return Invalid("some of the bytes from offset ", begin, " were sent twice");
  }
  if (after != ranges.end() && after->first == end) {
    end = after->second;
    ranges.erase(after);
  }
  if (before != ranges.end() && before->second == begin) {
    before->second = end;
  } else {
    ranges.emplace(begin, end);
  }
  if (ranges.size() > kMostRanges)
    return Invalid("its chunks leave more than ", kMostRanges, " gaps");
  return absl::OkStatus();
}

}  // namespace vmafd
