#include "server/region_lender.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include "absl/log/check.h"
#include "base/status.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

constexpr size_t kMostLinks = 256;
// Pinning a region stalls every stream for about 5 ms, so beyond a burst they come 4 a second.
constexpr auto kTimePerRegion = std::chrono::milliseconds(250);
constexpr int kRegionBurst = 64;

}  // namespace

std::array<char, 16> RandomToken() {
  std::array<char, 16> token;
  CHECK(TEMP_FAILURE_RETRY(getrandom(token.data(), token.size(), 0)) == std::ssize(token));
  return token;
}

absl::StatusOr<std::unique_ptr<RegionLender>> RegionLender::Start(const std::string& address,
                                                                  size_t budget, Engine& engine) {
  VMAFD_ASSIGN_OR_RETURN(UniqueFd listener, ListenForLinks(address));
  return std::unique_ptr<RegionLender>(
      new RegionLender(address, std::move(listener), budget, engine));
}

RegionLender::RegionLender(std::string address, UniqueFd listener, size_t budget, Engine& engine)
    : address_(std::move(address)),
      listener_(std::move(listener)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      budget_(budget),
      engine_(engine),
      thread_([this] { Serve(); }) {}

RegionLender::~RegionLender() {
  eventfd_write(stop_.get(), 1);
  if (!address_.starts_with('@')) unlink(address_.c_str());
}

void RegionLender::Serve() {
  while (true) {
    // A link that has ended goes with this copy, since unpinning must wait until the mutex is free.
    std::vector<std::shared_ptr<Link>> links;
    {
      const MutexLock lock(mutex_);
      links.assign(links_.begin(), links_.end());
    }
    std::vector<pollfd> watched = {{stop_.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const auto& link : links) watched.push_back({link->socket.get(), POLLIN});
    if (poll(watched.data(), watched.size(), -1) < 0) continue;
    if (watched[0].revents != 0) return;
    for (size_t i = 0; i < links.size(); ++i) {
      // Clients never write, so any event ends a link.
      if (watched[2 + i].revents == 0) continue;
      const MutexLock lock(mutex_);
      links_.remove(links[i]);
    }
    if (watched[1].revents != 0) AcceptLink();
  }
}

void RegionLender::AcceptLink() {
  const auto link =
      std::make_shared<Link>(UniqueFd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
  // Out of descriptors, the listener stays readable.
  if (!link->socket.valid()) return std::this_thread::sleep_for(std::chrono::milliseconds(10));
  {
    const MutexLock lock(mutex_);
    if (links_.size() >= kMostLinks) return;
    links_.push_back(link);
  }
  Issue(*link, {}).IgnoreError();
}

std::shared_ptr<RegionLender::Link> RegionLender::Find(std::string_view token) const {
  const auto found = std::ranges::find(
      links_, token, [](const auto& known) { return std::string_view(known->token); });
  return token.empty() || found == links_.end() ? nullptr : *found;
}

bool RegionLender::Knows(std::string_view token) {
  const MutexLock lock(mutex_);
  return Find(token) != nullptr;
}

RegionLender::Loan RegionLender::Lend(std::string_view token, size_t bytes) {
  std::shared_ptr<Link> link;
  {
    const MutexLock lock(mutex_);
    link = Find(token);
    if (link == nullptr) return {};
    link->token.clear();
  }
  Region& region = link->region;
  if (region.bytes < bytes || !region.in_use.expired()) {
    region = {};
    absl::StatusOr<Region> made = MakeRegion(bytes);
    if (made.ok()) {
      region = *std::move(made);
    } else {
      spdlog::warn("no shared memory for a session, so its frames go over gRPC: {}",
                   made.status().message());
    }
  }
  Loan loan{region.ring, region.id, std::make_shared<bool>()};
  region.in_use = loan.in_use;
  return Issue(*link, region).ok() ? loan : Loan();
}

void RegionLender::Reclaim() {
  // Declared first, since unpinning must wait until the mutex is free.
  std::vector<Region> idle;
  const MutexLock lock(mutex_);
  for (const auto& link : links_) {
    if (!link->token.empty() && link->region.in_use.expired())
      idle.push_back(std::exchange(link->region, {}));
  }
}

absl::Status RegionLender::Issue(Link& link, const Region& region) {
  const LinkMessage message{
      .token = RandomToken(), .region = region.id, .bytes = static_cast<int64_t>(region.bytes)};
  const MutexLock lock(mutex_);
  link.token.assign(message.token.begin(), message.token.end());
  return SendLinkMessage(link.socket.get(), message, region.file.get());
}

absl::StatusOr<RegionLender::Region> RegionLender::MakeRegion(size_t bytes) {
  Region region{.bytes = Aligned(bytes, 4096)};
  {
    const MutexLock lock(mutex_);
    const Clock::time_point now = Clock::now();
    const Clock::time_point spent = std::max(allowance_spent_until_, now) + kTimePerRegion;
    if (spent > now + kRegionBurst * kTimePerRegion)
      return absl::ResourceExhaustedError("too many new regions at once");
    if (*bytes_lent_ + region.bytes > budget_)
      return absl::ResourceExhaustedError("--shared_memory_mib is used up");
    allowance_spent_until_ = spent;
    *bytes_lent_ += region.bytes;
    region.id = ++last_region_;
  }
  const std::shared_ptr<void> charge(
      nullptr, [lent = bytes_lent_, size = region.bytes](void*) { *lent -= size; });
  const auto make = [&]() -> absl::StatusOr<Buffer> {
    region.file = UniqueFd(memfd_create("vmafd-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    // With its pages reserved and its size sealed, no client can make a touch of it fault.
    if (!region.file.valid() ||
        fallocate(region.file.get(), 0, 0, static_cast<off_t>(region.bytes)) != 0 ||
        fcntl(region.file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
      return absl::ErrnoToStatus(errno, "making a region");
    }
    VMAFD_ASSIGN_OR_RETURN(const Buffer mapped, MapRegion(region.file.get(), region.bytes));
    // Unmapping alone would leave the pages in memory, outside every budget, for as long as the
    // client keeps its own mapping.
    return Buffer(mapped.get(), [mapped, charge, size = region.bytes](uint8_t* data) {
      madvise(data, size, MADV_REMOVE);
    });
  };
  VMAFD_ASSIGN_OR_RETURN(region.ring, engine_.Adopt(region.bytes, make));
  return region;
}

}  // namespace vmafd
