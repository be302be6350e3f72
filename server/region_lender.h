// Lends rings of shared memory to clients on this host.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/unique_fd.h"
#include "engine/engine.h"
#include "proto/shared_memory.h"

namespace vmafd {

// A region belongs to one connection, its link. It serves that link's sessions one after another,
// and is never lent to another. Thread-safe.
class RegionLender {
 public:
  struct Loan {
    // Null if nothing is lent.
    Buffer ring;
    int64_t region = 0;
    // While this lives, the link's next session gets a region of its own.
    std::shared_ptr<void> in_use;
  };

  // All regions together stay within `budget` bytes. The engine outlives the lender and its loans.
  static absl::StatusOr<std::unique_ptr<RegionLender>> Start(const std::string& address,
                                                             size_t budget, Engine& engine);
  ~RegionLender();

  // Whether a link has this token, and has not spent it.
  bool Knows(std::string_view token);
  // Spends the token, and sends the region and a new token down its link. Making a region takes
  // tens of milliseconds. The client can always fall back on chunks, so failures are only logged.
  Loan Lend(std::string_view token, size_t bytes);
  // Takes back the regions that no session uses. Their memory is freed even if a client maps them.
  void Reclaim();

 private:
  using Clock = std::chrono::steady_clock;
  struct Region {
    UniqueFd file;
    Buffer ring;
    size_t bytes = 0;
    int64_t id = 0;
    std::weak_ptr<void> in_use;
  };
  // Whoever has spent the token has the region to itself until it issues the next.
  struct Link {
    UniqueFd socket;
    std::string token;
    Region region;
  };

  RegionLender(std::string address, UniqueFd listener, size_t budget, Engine& engine);

  void Serve();
  void AcceptLink();
  // Null if no link has the token.
  std::shared_ptr<Link> Find(std::string_view token) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Tells the link of `region`, which may be empty, and of its next token.
  absl::Status Issue(Link& link, const Region& region);
  absl::StatusOr<Region> MakeRegion(size_t bytes);

  const std::string address_;
  const UniqueFd listener_;
  const UniqueFd stop_;
  const size_t budget_;
  Engine& engine_;
  const std::shared_ptr<std::atomic<size_t>> bytes_lent_ = std::make_shared<std::atomic<size_t>>();
  // It also guards each link's token.
  Mutex mutex_;
  std::list<std::shared_ptr<Link>> links_ ABSL_GUARDED_BY(mutex_);
  int64_t last_region_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point allowance_spent_until_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

// 128 bits from the kernel's generator.
std::array<char, 16> RandomToken();

}  // namespace vmafd
