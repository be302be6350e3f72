#include "client/job/offset_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "base/status.h"
#include "client/job/thumbnail.h"

namespace vmafd {
namespace {

// The frames that a search compares, at least.
constexpr int kSearchFrames = 120;

absl::StatusOr<std::vector<Thumbnail>> ReadThumbnails(const Input& original, int frames) {
  if (!original.reader.can_reopen())
    return Invalid("--find_offset reads its inputs twice, which it cannot do with ",
                   original.name(), "; give --offset instead");
  VMAFD_ASSIGN_OR_RETURN(Input input, original.Reopen(0, {}));
  input.takes_changes = true;
  std::vector<Thumbnail> thumbnails;
  // Scoring reports whatever is wrong with a frame.
  while (std::ssize(thumbnails) < frames) {
    const std::optional<VideoReader::Frame> frame = input.Next().value_or(std::nullopt);
    const PictureBytes bytes = frame ? input.ReadPicture(*frame).value_or(nullptr) : nullptr;
    if (bytes == nullptr) break;
    thumbnails.push_back(MakeThumbnail(input.format, *bytes));
  }
  return thumbnails;
}

}  // namespace

absl::StatusOr<int> FindOffset(const Input& reference, const Input& distorted, int reach) {
  auto reading =
      std::async(std::launch::async, ReadThumbnails, std::cref(distorted), reach + kSearchFrames);
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> first,
                         ReadThumbnails(reference, reach + kSearchFrames));
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> second, reading.get());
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
