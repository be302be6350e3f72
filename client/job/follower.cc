#include "client/job/follower.h"

#include <algorithm>
#include <cmath>

namespace vmafd {
namespace {

// An error below this, in squared levels, is no evidence.
constexpr float kLeastError = 0.05f;
// Another offset must match this many times better.
constexpr float kFarBetter = 3;
// So many pairs in a row decide whether the alignment is lost.
constexpr int kObjectionsThatCount = 8;

// The mean of so many pairs. Infinite if an input lacks the frames.
float ErrorAt(const NextThumbnails& reference, const NextThumbnails& distorted, int offset,
              int pairs) {
  const int first = std::max(-offset, 0);
  const int second = std::max(offset, 0);
  if (first + pairs > std::ssize(reference) || second + pairs > std::ssize(distorted))
    return INFINITY;
  float sum = 0;
  for (int i = 0; i < pairs; ++i)
    sum += SquaredError(*reference[first + i], *distorted[second + i]);
  return sum / static_cast<float>(pairs);
}

// The error of unrelated pictures is the sum of their variances.
bool AreAlike(const Thumbnail& a, const Thumbnail& b) {
  constexpr Thumbnail kFlat{};
  return SquaredError(a, b) < 1 + (SquaredError(a, kFlat) + SquaredError(b, kFlat)) / 8;
}

}  // namespace

bool Follower::HasDoubts(const NextThumbnails& reference, const NextThumbnails& distorted) const {
  return usual_error_ < 0 || ErrorAt(reference, distorted, 0, 1) > 2 * usual_error_ + kLeastError ||
         Search(reference, distorted, kNearReach) != 0;
}

int Follower::Search(const NextThumbnails& reference, const NextThumbnails& distorted, int reach) {
  const float first_error = ErrorAt(reference, distorted, 0, 1);
  float least = (ErrorAt(reference, distorted, 0, kVotes) - kLeastError) / kFarBetter;
  int best = 0;
  // A nearer offset wins a tie.
  for (int step = 2; step <= 2 * reach + 1; ++step) {
    const int offset = step % 2 == 0 ? step / 2 : -step / 2;
    // Else the slip comes a little later.
    if (ErrorAt(reference, distorted, offset, 1) >= first_error) continue;
    if (const float error = ErrorAt(reference, distorted, offset, kVotes); error < least) {
      least = error;
      best = offset;
    }
  }
  // Among pictures that are all unlike, the least unlike is no match.
  return AreAlike(*reference[std::max(-best, 0)], *distorted[std::max(best, 0)]) ? best : 0;
}

void Follower::Note(const Thumbnail& reference, const Thumbnail& distorted) {
  const bool are_alike = AreAlike(reference, distorted);
  if (are_alike) {
    const float error = SquaredError(reference, distorted);
    usual_error_ = usual_error_ < 0 ? error : std::lerp(usual_error_, error, 0.125f);
  }
  objections_ = are_alike == is_lost_ ? objections_ + 1 : 0;
  if (objections_ < kObjectionsThatCount) return;
  is_lost_ = !is_lost_;
  objections_ = 0;
}

}  // namespace vmafd
