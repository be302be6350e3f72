#include "engine/schedule/admission.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "engine/scores/retry.h"

namespace vmafd {
namespace {

constexpr std::pair<double LiveLoad::*, const char*> kLiveResources[] = {
    {&LiveLoad::device, "device"},
    {&LiveLoad::link, "device's link"},
    {&LiveLoad::network, "network"},
    {&LiveLoad::host, "threads that run the models"},
    {&LiveLoad::decoders, "decoders"}};

std::string DescribeBudget(const char* memory, size_t needed, size_t budget, size_t taken) {
  constexpr size_t kMiB = size_t{1} << 20;
  return absl::StrFormat(
      "the session needs %d MiB of %s memory, and the budget for that is %d MiB%s",
      Aligned(needed, kMiB) / kMiB, memory, budget / kMiB,
      taken == 0 ? "" : absl::StrFormat(", of which %d are in use", taken / kMiB));
}

}  // namespace

double LiveLoad::greatest() const { return std::max({device, link, network, host, decoders}); }

void Demand::Add(const Demand& other) {
  sessions += other.sessions;
  host_bytes += other.host_bytes;
  device_bytes += other.device_bytes;
  workspace = workspace.Covering(other.workspace);
  for (const auto& [share, name] : kLiveResources) live.*share += other.live.*share;
}

Admission::Reservation::~Reservation() {
  const MutexLock lock(admission_.mutex_);
  admission_.entries_.erase(entry_);
}

absl::Status Admission::Reservation::AddLiveLoad(const LiveLoad& load) {
  const Demand more = {.sessions = 0, .live = load};
  const MutexLock lock(admission_.mutex_);
  VMAFD_RETURN_IF_ERROR(admission_.Check(more));
  entry_->demand.Add(more);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Admission::Reservation>> Admission::Reserve(
    const std::string& principal, const Demand& demand) {
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Check(demand));
  return std::make_unique<Reservation>(*this, entries_.insert(entries_.end(), {principal, demand}));
}

Demand Admission::reserved(std::optional<std::string_view> principal) const {
  const MutexLock lock(mutex_);
  return Sum(principal);
}

Demand Admission::Sum(std::optional<std::string_view> principal) const {
  Demand sum = {.sessions = 0};
  for (const Entry& entry : entries_) {
    if (!principal || entry.principal == *principal) sum.Add(entry.demand);
  }
  return sum;
}

absl::Status Admission::Check(const Demand& demand) const {
  if (const auto why = Obstacle(demand, {.sessions = 0})) return absl::ResourceExhaustedError(*why);
  if (const auto why = Obstacle(demand, Sum(std::nullopt))) return NoRoomNow(*why);
  return absl::OkStatus();
}

std::optional<std::string> Admission::Obstacle(const Demand& demand, const Demand& others) const {
  Demand all = others;
  all.Add(demand);
  if (all.sessions > limits_.sessions)
    return absl::StrFormat("the limit of %d sessions is reached", limits_.sessions);
  for (const auto& [share, name] : kLiveResources) {
    if (all.live.*share <= limits_.live_load) continue;
    return absl::StrFormat(
        "the live stream needs %.0f%% of the %s, and others need %.0f%%; the limit of live load is "
        "%.0f%%",
        100 * (demand.live.*share), name, 100 * (others.live.*share), 100 * limits_.live_load);
  }
  if (all.host_bytes > host_budget_)
    return DescribeBudget("pinned", demand.host_bytes, host_budget_, others.host_bytes);
  if (all.device_bytes_with_workspace() > device_budget_) {
    const size_t taken = others.device_bytes_with_workspace();
    return DescribeBudget("device", all.device_bytes_with_workspace() - taken, device_budget_,
                          taken);
  }
  return std::nullopt;
}

}  // namespace vmafd
