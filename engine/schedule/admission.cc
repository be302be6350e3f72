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

// Why `demand` does not fit beside `others`, or nothing.
std::optional<std::string> Obstacle(const Demand& demand, const Demand& others,
                                    const Allowance& most) {
  Demand all = others;
  all.Add(demand);
  if (all.sessions > most.sessions)
    return absl::StrFormat("the limit of %d sessions is reached", most.sessions);
  for (const auto& [share, name] : kLiveResources) {
    if (all.live.*share <= most.live_load) continue;
    return absl::StrFormat(
        "the live stream needs %.0f%% of the %s, and others need %.0f%%; the limit of live load is "
        "%.0f%%",
        100 * (demand.live.*share), name, 100 * (others.live.*share), 100 * most.live_load);
  }
  if (all.host_bytes > most.host_bytes)
    return DescribeBudget("pinned", demand.host_bytes, most.host_bytes, others.host_bytes);
  if (all.device_bytes_with_workspace() > most.device_bytes) {
    const size_t taken = others.device_bytes_with_workspace();
    return DescribeBudget("device", all.device_bytes_with_workspace() - taken, most.device_bytes,
                          taken);
  }
  return std::nullopt;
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
  VMAFD_RETURN_IF_ERROR(admission_.Check({entry_->principal, entry_->allowance, more}));
  entry_->demand.Add(more);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Admission::Reservation>> Admission::Reserve(
    const std::string& principal, const Demand& demand, const Allowance& allowance) {
  Entry wanted = {principal, allowance, demand};
  const MutexLock lock(mutex_);
  VMAFD_RETURN_IF_ERROR(Check(wanted));
  return std::make_unique<Reservation>(*this, entries_.insert(entries_.end(), std::move(wanted)));
}

Demand Admission::reserved(std::optional<std::string_view> principal) const {
  const MutexLock lock(mutex_);
  return Sum(principal);
}

std::map<std::string, Demand> Admission::ByPrincipal() const {
  const MutexLock lock(mutex_);
  std::map<std::string, Demand> sums;
  for (const Entry& entry : entries_)
    sums.try_emplace(entry.principal, Demand{.sessions = 0}).first->second.Add(entry.demand);
  return sums;
}

Demand Admission::Sum(std::optional<std::string_view> principal) const {
  Demand sum = {.sessions = 0};
  for (const Entry& entry : entries_) {
    if (!principal || entry.principal == *principal) sum.Add(entry.demand);
  }
  return sum;
}

absl::Status Admission::Check(const Entry& wanted) const {
  constexpr char kOwn[] = "for this client's principal, ";
  const Demand none = {.sessions = 0};
  if (const auto why = Obstacle(wanted.demand, none, of_all_))
    return absl::ResourceExhaustedError(*why);
  if (const auto why = Obstacle(wanted.demand, none, wanted.allowance))
    return absl::ResourceExhaustedError(kOwn + *why);
  if (const auto why = Obstacle(wanted.demand, Sum(wanted.principal), wanted.allowance))
    return NoRoomNow(kOwn + *why);
  if (const auto why = Obstacle(wanted.demand, Sum(std::nullopt), of_all_)) return NoRoomNow(*why);
  return absl::OkStatus();
}

}  // namespace vmafd
