#include "client/job/slip_detector.h"

#include <algorithm>
#include <cstdlib>

namespace vmafd {
namespace {

// An error below this, in squared levels, is no evidence.
constexpr float kLeastError = 0.05f;
// An offset matches far better if its error is this many times smaller.
constexpr float kFarBetter = 3;
// It must do so for this many frames in a row, because one frame that an encoder repeats is no
// slip.
constexpr int kVotes = 2;

}  // namespace

std::optional<Slip> SlipDetector::Add(int64_t frame, const Thumbnail& distorted,
                                      const std::function<const Thumbnail*(int)>& reference) {
  const Thumbnail* const paired = reference(-offset_);
  if (paired == nullptr) return std::nullopt;
  const float present = SquaredError(*paired, distorted);
  // Only those below the present one count.
  std::array<float, 2 * kReach + 1> errors;
  for (int offset = -kReach; offset <= kReach; ++offset) {
    const Thumbnail* other = offset != offset_ ? reference(-offset) : nullptr;
    errors[offset + kReach] = other != nullptr ? SquaredError(*other, distorted, present) : present;
  }
  const size_t best = std::ranges::min_element(errors) - errors.begin();
  for (size_t i = 0; i < errors.size(); ++i) {
    better_for_[i] = errors[i] < present ? better_for_[i] + 1 : 0;
    far_better_for_[i] =
        i == best && kFarBetter * errors[i] + kLeastError < present ? far_better_for_[i] + 1 : 0;
  }
  const int offset = static_cast<int>(best) - kReach;
  if (far_better_for_[best] < kVotes || std::abs(offset) == kReach) return std::nullopt;
  offset_ = offset;
  const int64_t start = frame + 1 - better_for_[best];
  const Slip slip = {start, offset, start <= std::abs(offset)};
  better_for_ = {};
  far_better_for_ = {};
  return slip;
}

}  // namespace vmafd
