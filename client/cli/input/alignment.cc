#include "client/cli/input/alignment.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status.h"

namespace vmafd {
namespace {

// An error below this, in squared levels, is no evidence.
constexpr float kLeastError = 0.05f;
constexpr float kFarBetter = 3;
// One frame that an encoder repeats is no slip.
constexpr int kVotes = 2;
// The frames that a search compares, at least.
constexpr int kSearchFrames = 120;

absl::StatusOr<std::vector<Thumbnail>> ReadStart(const Input& original, int frames) {
  if (original.reader.file_bytes() == 0)
    return Invalid("--find_offset reads its inputs twice, which it cannot do with ",
                   original.name(), "; give --offset instead");
  VMAFD_ASSIGN_OR_RETURN(Input input, Input::Open(original.argument, {}, /*allow_network=*/false));
  VMAFD_RETURN_IF_ERROR(input.ReadHeader());
  input.skip = original.skip;
  input.swaps_range = original.swaps_range;
  std::vector<Thumbnail> thumbnails;
  // Scoring reports whatever is wrong with a frame.
  while (std::ssize(thumbnails) < frames) {
    const std::optional<VideoReader::Frame> frame = input.Next().value_or(std::nullopt);
    const Bytes bytes = frame ? input.ReadWhole(*frame).value_or(nullptr) : nullptr;
    if (bytes == nullptr) break;
    thumbnails.push_back(MakeThumbnail(input.format, *bytes));
  }
  return thumbnails;
}

}  // namespace

std::optional<SlipDetector::Slip> SlipDetector::Add(
    int64_t frame, const Thumbnail& distorted,
    const std::function<const Thumbnail*(int)>& reference) {
  if (reference(-offset_) == nullptr) return std::nullopt;
  std::array<float, 2 * kReach + 1> errors;
  for (int offset = -kReach; offset <= kReach; ++offset) {
    const Thumbnail* other = reference(-offset);
    errors[offset + kReach] = other != nullptr ? SquaredError(*other, distorted) : INFINITY;
  }
  const float present = errors[offset_ + kReach];
  const size_t best = std::ranges::min_element(errors) - errors.begin();
  for (size_t i = 0; i < errors.size(); ++i) {
    better_for_[i] = errors[i] < present ? better_for_[i] + 1 : 0;
    far_better_for_[i] =
        i == best && kFarBetter * errors[i] + kLeastError < present ? far_better_for_[i] + 1 : 0;
  }
  if (far_better_for_[best] < kVotes) return std::nullopt;
  const Slip slip = {frame + 1 - better_for_[best], offset_ = static_cast<int>(best) - kReach};
  better_for_ = {};
  far_better_for_ = {};
  return slip;
}

absl::StatusOr<int> FindOffset(const Input& reference, const Input& distorted, int reach) {
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> first,
                         ReadStart(reference, reach + kSearchFrames));
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> second,
                         ReadStart(distorted, reach + kSearchFrames));
  // A few frames may match by chance.
  const int64_t fewest = std::clamp<int64_t>(std::min(std::ssize(first), std::ssize(second)) / 2, 1,
                                             kSearchFrames / 4);
  const auto mean_error = [&](int offset) {
    double sum = 0;
    int count = 0;
    for (int i = std::max(-offset, 0); i < std::ssize(first) && i + offset < std::ssize(second);
         ++i, ++count)
      sum += SquaredError(first[i], second[i + offset]);
    return count < fewest ? INFINITY : sum / count;
  };
  int best = 0;
  // Another offset must be clearly better than none, and a nearer one wins a tie.
  double least = 0.8 * mean_error(0);
  for (int step = 2; step <= 2 * reach + 1; ++step) {
    const int offset = step % 2 == 0 ? step / 2 : -step / 2;
    if (const double error = mean_error(offset); error < least) {
      least = error;
      best = offset;
    }
  }
  return best;
}

}  // namespace vmafd
