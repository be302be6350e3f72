#include "server/calls.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "engine/scores/retry.h"

namespace vmafd {

// A call holds buffers of gRPC's before it has a session, and after.
Calls::Calls(int max_sessions, int max_connections)
    : max_calls_(2 * max_sessions + 64), max_connections_(max_connections) {}

absl::Status Calls::Add(const std::shared_ptr<Call>& call, const std::string& peer) {
  const MutexLock lock(mutex_);
  if (closed_) return absl::UnavailableError("the daemon is stopping");
  if (count_ == max_calls_)
    return NoRoomNow(
        absl::StrCat("the limit of ", max_calls_, " calls, with or without a session, is reached"));
  if (by_peer_.size() == max_connections_ && !by_peer_.contains(peer))
    return NoRoomNow(absl::StrCat("the limit of ", max_connections_, " connections is reached"));
  // Else calls that never open a session would take everyone's room.
  const Principal& principal = call->principal();
  int64_t own = 0;
  for (const auto& [name, calls] : by_peer_) {
    own += std::ranges::count_if(
        calls, [&](const auto& known) { return known->principal().key == principal.key; });
  }
  if (own >= int64_t{2} * principal.allowance.sessions + 4)
    return NoRoomNow(absl::StrCat("for this client's principal, the limit of ", own,
                                  " calls, with or without a session, is reached"));
  by_peer_[peer].push_back(call);
  ++count_;
  return absl::OkStatus();
}

void Calls::Remove(Call* call, const std::string& peer) {
  const MutexLock lock(mutex_);
  const auto found = by_peer_.find(peer);
  if (found == by_peer_.end()) return;
  count_ -= std::erase_if(found->second, [call](const auto& known) { return known.get() == call; });
  if (found->second.empty()) by_peer_.erase(found);
  removed_.NotifyAll();
}

std::vector<std::shared_ptr<Call>> Calls::All() const {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Call>> all;
  for (const auto& [peer, calls] : by_peer_) all.insert(all.end(), calls.begin(), calls.end());
  return all;
}

void Calls::Close() {
  const MutexLock lock(mutex_);
  closed_ = true;
}

void Calls::AwaitNone(std::chrono::milliseconds longest) {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  const MutexLock lock(mutex_);
  while (count_ > 0 && removed_.WaitUntil(mutex_, deadline)) {
  }
}

}  // namespace vmafd
