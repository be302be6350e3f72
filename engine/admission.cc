#include "engine/admission.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "engine/scores/retry.h"

namespace vmafd {

Admission::Seat::~Seat() {
  const std::lock_guard lock(admission_.mutex_);
  --admission_.sessions_;
  for (size_t i = 0; i < millionths_.size(); ++i) admission_.millionths_[i] -= millionths_[i];
}

absl::Status Admission::Seat::TakeOn(const LiveLoad& load) {
  constexpr std::array kNames = {"device", "device's link", "network"};
  const double limit = admission_.limits_.live_load;
  const std::lock_guard lock(admission_.mutex_);
  absl::Status verdict;
  for (size_t i = 0; i < load.size(); ++i) {
    const double taken = admission_.millionths_[i] / 1e6;
    if (taken + load[i] <= limit) continue;
    const std::string why = absl::StrFormat(
        "the live stream needs %.0f%% of the %s, and others need %.0f%%; the limit of live load is "
        "%.0f%%",
        100 * load[i], kNames[i], 100 * taken, 100 * limit);
    if (load[i] > limit) return absl::ResourceExhaustedError(why);
    verdict.Update(NoRoomNow(why));
  }
  for (size_t i = 0; verdict.ok() && i < load.size(); ++i)
    admission_.millionths_[i] += millionths_[i] = std::llround(load[i] * 1e6);
  return verdict;
}

absl::StatusOr<std::unique_ptr<Admission::Seat>> Admission::TakeSeat() {
  const std::lock_guard lock(mutex_);
  if (sessions_ == limits_.sessions)
    return NoRoomNow(absl::StrFormat("the limit of %d sessions is reached", limits_.sessions));
  ++sessions_;
  return std::make_unique<Seat>(*this);
}

double Admission::live_load() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::max(millionths_) / 1e6;
}

}  // namespace vmafd
